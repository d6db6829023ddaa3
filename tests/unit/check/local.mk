CHECK_SURVEY = \
	tests/unit/check/mutate.c \
	tests/unit/check/mutate.h \
	tests/unit/check/survey.c \
	tests/unit/check/survey.h \
	tests/unit/trial.c \
	tests/unit/trial.h

check_PROGRAMS += tests/unit/check/check
tests_unit_check_check_SOURCES = $(UNIT_MAIN) $(CHECK_SURVEY) \
	tests/unit/check/cases.h \
	tests/unit/check/blame.c \
	tests/unit/check/checks.c \
	tests/unit/check/suite.c
tests_unit_check_check_CPPFLAGS = $(AM_CPPFLAGS) -DSOURCE_TOP='"$(srcdir)"'
tests_unit_check_check_LDADD = $(UNIT_LIBS)

# `make mutants SEED=2` tries every slip in the gallery's conditionals, and prints the catch rates.
SEED = 1
EXTRA_PROGRAMS += tests/unit/check/mutants
CLEANFILES += tests/unit/check/mutants
tests_unit_check_mutants_SOURCES = $(CHECK_SURVEY) tests/unit/check/mutants.c
.PHONY: mutants
mutants: tests/unit/check/mutants
	tests/unit/check/mutants $(srcdir)/models $(SEED)
