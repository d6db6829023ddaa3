check_PROGRAMS += tests/unit/run/check
tests_unit_run_check_SOURCES = $(UNIT_MAIN) $(UNIT_SCRATCH) \
	tests/unit/run/cases.h \
	tests/unit/run/modes.c \
	tests/unit/run/suite.c
tests_unit_run_check_LDADD = $(UNIT_LIBS)
