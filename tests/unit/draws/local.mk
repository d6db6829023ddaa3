check_PROGRAMS += tests/unit/draws/check
tests_unit_draws_check_SOURCES = $(UNIT_MAIN) $(UNIT_SCRATCH) \
	tests/unit/draws/cases.h \
	tests/unit/draws/decimal.c \
	tests/unit/draws/files.c \
	tests/unit/draws/suite.c
tests_unit_draws_check_LDADD = $(UNIT_LIBS)
