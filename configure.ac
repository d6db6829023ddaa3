AC_INIT([gmrun], [0.2.0])
AC_CONFIG_SRCDIR([grammar/local.mk])
AC_CONFIG_AUX_DIR([build-aux])
AM_INIT_AUTOMAKE([foreign subdir-objects -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
# The default, "cru", makes a deterministic ar warn.
AC_SUBST([ARFLAGS], [cr])
AM_PROG_AR
AC_PROG_RANLIB
AC_PROG_LEX([noyywrap])
AC_PROG_YACC
AC_CHECK_PROGS([PYTHON], [python3], [python3])

# For gsl_stats_median(), GTreeNode and yajl_config(). GLib warns of any use of a later version's API.
PKG_CHECK_MODULES([DEPS], [gsl >= 2.5 glib-2.0 >= 2.68 yajl >= 2.0])
AC_DEFINE([GLIB_VERSION_MIN_REQUIRED], [GLIB_VERSION_2_68])
AC_DEFINE([GLIB_VERSION_MAX_ALLOWED], [GLIB_VERSION_2_68])
AC_SEARCH_LIBS([csv_parse], [csv], [], [AC_MSG_ERROR([libcsv is missing; ./bootstrap installs it])])
AC_SEARCH_LIBS([cs_di_schol], [cxsparse], [], [AC_MSG_ERROR([CXSparse is missing; ./bootstrap installs it])])
PKG_CHECK_MODULES([CHECK], [check >= 0.11], [], [AC_MSG_WARN([make check needs the Check library, 0.11 or later])])

# GSL calls the first CBLAS on the link line, so OpenBLAS stays there though gmrun never names it.
AC_ARG_WITH([openblas],
  [AS_HELP_STRING([--with-openblas], [use OpenBLAS under GSL, as in large LU factorisations; starts slower])])
AS_IF([test "x$with_openblas" = xyes], [
  PKG_CHECK_MODULES([OPENBLAS], [openblas])
  DEPS_LIBS="-Wl,--push-state,--no-as-needed $OPENBLAS_LIBS -Wl,--pop-state $DEPS_LIBS"])

# Loading six shared libraries takes a quarter of a short run, so gmrun has their archives linked in
# wherever that works.
AC_ARG_ENABLE([archives],
  [AS_HELP_STRING([--disable-archives], [link shared libraries only, for a slower start])])
AS_IF([test "x$enable_archives" != xno && test "x$with_openblas" != xyes], [
  AC_MSG_CHECKING([whether the libraries can be linked from archives])
  for flag in `$PKG_CONFIG --static --libs gsl glib-2.0` -lyajl_s -lcxsparse -lcsv; do
    AS_CASE([$flag], [-lm], [], [archives="$archives $flag"])
  done
  archives="-Wl,--push-state,-Bstatic$archives -Wl,--pop-state"
  shared_libs=$LIBS
  LIBS="$archives -lm"
  AC_LINK_IFELSE([AC_LANG_PROGRAM(
      [[char gsl_linalg_cholesky_decomp1(void), g_log(void), yajl_parse(void), cs_di_schol(void), csv_parse(void);]],
      [[return gsl_linalg_cholesky_decomp1() + g_log() + yajl_parse() + cs_di_schol() + csv_parse();]])],
    [enable_archives=yes], [enable_archives=no archives=])
  LIBS=$shared_libs
  AC_MSG_RESULT([$enable_archives])])
AC_SUBST([PROGRAM_LIBS], [${archives:-$DEPS_LIBS}])

AC_ARG_ENABLE([x86-kernels],
  [AS_HELP_STRING([--disable-x86-kernels], [build no kernels for AVX2 and AVX-512])])
AS_IF([test "x$enable_x86_kernels" != xno], [
  AC_MSG_CHECKING([whether kernels for AVX2 and AVX-512 can be built])
  AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <immintrin.h>
      __attribute__((target("avx512dq,avx512vl"))) __m512d f(__m512d x) { return _mm512_sqrt_pd(x); }]],
      [[return __builtin_cpu_supports("avx512dq");]])],
    [enable_x86_kernels=yes], [enable_x86_kernels=no])
  AC_MSG_RESULT([$enable_x86_kernels])])
AM_CONDITIONAL([X86_KERNELS], [test "x$enable_x86_kernels" = xyes])
AM_COND_IF([X86_KERNELS], [AC_DEFINE([HAVE_X86_KERNELS])])

# erfc is among the last functions that libmvec gained, in glibc 2.35.
AC_ARG_WITH([libmvec], [AS_HELP_STRING([--without-libmvec], [call sin, pow and the like one value at a time])])
AS_IF([test "x$with_libmvec" != xno],
  [AC_SEARCH_LIBS([_ZGVbN2v_erfc], [mvec], [AC_DEFINE([HAVE_LIBMVEC])], [], [-lm])])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
