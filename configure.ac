AC_INIT([gmrun], [0.1.0])
AC_CONFIG_SRCDIR([grammar/local.mk])
AC_CONFIG_AUX_DIR([build-aux])
AM_INIT_AUTOMAKE([foreign subdir-objects -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
AC_PROG_RANLIB
AC_PROG_LEX([noyywrap])
AC_PROG_YACC

PKG_CHECK_MODULES([DEPS], [gsl glib-2.0])
PKG_CHECK_MODULES([CHECK], [check], [], [AC_MSG_WARN([make check needs the Check library])])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
