libgmrun_a_SOURCES += \
	src/check/blame.c \
	src/check/blame.h \
	src/check/check.c \
	src/check/check.h \
	src/check/check_state.c \
	src/check/check_state.h \
	src/check/coverage.c \
	src/check/coverage.h \
	src/check/finding.c \
	src/check/finding.h \
	src/check/integral.c \
	src/check/integral.h \
	src/check/move.c \
	src/check/move.h \
	src/check/partners.c \
	src/check/partners.h \
	src/check/probe.c \
	src/check/probe.h \
	src/check/recursion.c \
	src/check/recursion.h \
	src/check/round.c \
	src/check/round.h \
	src/check/site.c \
	src/check/site.h \
	src/check/slips.c \
	src/check/slips.h
