check_PROGRAMS += tests/unit/family/check
tests_unit_family_check_SOURCES = $(UNIT_MAIN) \
	tests/unit/family/arrays.c \
	tests/unit/family/cases.c \
	tests/unit/family/cases.h \
	tests/unit/family/far_tails.c \
	tests/unit/family/laws.c \
	tests/unit/family/polya_gamma.c \
	tests/unit/family/quantiles.c \
	tests/unit/family/reference.c \
	tests/unit/family/rig.c \
	tests/unit/family/rig.h \
	tests/unit/family/scalars.c \
	tests/unit/family/special.c \
	tests/unit/family/suite.c
tests_unit_family_check_LDADD = $(UNIT_LIBS)
