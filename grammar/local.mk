# A tarball carries the generated files, so it needs neither flex nor bison.
AM_YFLAGS = -d -Wall -Wno-yacc
AM_CPPFLAGS += -I$(srcdir)
BUILT_SOURCES += grammar/parser.h
libgmrun_a_SOURCES += \
	grammar/parser.y \
	grammar/scanner.l

BUILT_SOURCES += grammar/r_parser.h
libgmrun_a_SOURCES += \
	grammar/r_parser.y \
	grammar/r_scanner.l

BUILT_SOURCES += grammar/bugs_parser.h
libgmrun_a_SOURCES += \
	grammar/bugs_parser.y \
	grammar/bugs_scanner.l
