check_PROGRAMS += tests/unit/dist/check
tests_unit_dist_check_SOURCES = $(UNIT_MAIN) \
	tests/unit/dist/arrays.c \
	tests/unit/dist/cases.c \
	tests/unit/dist/cases.h \
	tests/unit/dist/far_tails.c \
	tests/unit/dist/laws.c \
	tests/unit/dist/polya_gamma.c \
	tests/unit/dist/reference.c \
	tests/unit/dist/rig.c \
	tests/unit/dist/rig.h \
	tests/unit/dist/scalars.c \
	tests/unit/dist/special.c \
	tests/unit/dist/suite.c
tests_unit_dist_check_LDADD = $(UNIT_LIBS)
