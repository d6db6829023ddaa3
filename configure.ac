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
PKG_CHECK_MODULES([CHECK], [check], [], [AC_MSG_WARN([make check needs the Check library])])

# GSL calls the first CBLAS on the link line, so OpenBLAS stays there though gmrun never names it.
AC_ARG_WITH([openblas],
  [AS_HELP_STRING([--with-openblas], [faster large matrices than with gslcblas, and a slower start])])
AS_IF([test "x$with_openblas" = xyes], [
  PKG_CHECK_MODULES([OPENBLAS], [openblas])
  DEPS_LIBS="-Wl,--push-state,--no-as-needed $OPENBLAS_LIBS -Wl,--pop-state $DEPS_LIBS"])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
