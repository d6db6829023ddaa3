AC_INIT([gmrun], [0.1.0])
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

PKG_CHECK_MODULES([DEPS], [gsl glib-2.0 yajl])
AC_SEARCH_LIBS([csv_parse], [csv], [], [AC_MSG_ERROR([libcsv is missing; ./bootstrap installs it])])
AC_SEARCH_LIBS([cs_di_schol], [cxsparse], [], [AC_MSG_ERROR([CXSparse is missing; ./bootstrap installs it])])
PKG_CHECK_MODULES([CHECK], [check], [], [AC_MSG_WARN([make check needs the Check library])])

# GSL calls the first CBLAS on the link line, so OpenBLAS stays there though gmrun never names it.
AC_ARG_WITH([openblas],
  [AS_HELP_STRING([--with-openblas], [faster large matrices than with gslcblas, and a slower start])])
AS_IF([test "x$with_openblas" = xyes], [
  PKG_CHECK_MODULES([OPENBLAS], [openblas])
  DEPS_LIBS="-Wl,--push-state,--no-as-needed $OPENBLAS_LIBS -Wl,--pop-state $DEPS_LIBS"])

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

# log1p is among the last functions that libmvec gained, in glibc 2.35.
AC_ARG_WITH([libmvec], [AS_HELP_STRING([--without-libmvec], [call exp and log one value at a time])])
AS_IF([test "x$with_libmvec" != xno],
  [AC_SEARCH_LIBS([_ZGVbN2v_log1p], [mvec], [AC_DEFINE([HAVE_LIBMVEC])], [], [-lm])])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
