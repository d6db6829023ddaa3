VERIFY_SURVEY = \
	tests/unit/verify/mutate.c \
	tests/unit/verify/mutate.h \
	tests/unit/verify/survey.c \
	tests/unit/verify/survey.h \
	tests/unit/verify/trial.c \
	tests/unit/verify/trial.h

check_PROGRAMS += tests/unit/verify/check
tests_unit_verify_check_SOURCES = $(UNIT_MAIN) $(VERIFY_SURVEY) \
	tests/unit/verify/cases.h \
	tests/unit/verify/blame.c \
	tests/unit/verify/checks.c \
	tests/unit/verify/exact.c \
	tests/unit/verify/krylov.c \
	tests/unit/verify/suite.c
tests_unit_verify_check_CPPFLAGS = $(AM_CPPFLAGS) -DSOURCE_TOP='"$(srcdir)"'
tests_unit_verify_check_LDADD = $(UNIT_LIBS)

# `make mutants SEED=2` tries every slip in the gallery's conditionals, and prints the catch rates.
SEED = 1
EXTRA_PROGRAMS += tests/unit/verify/mutants
CLEANFILES += tests/unit/verify/mutants
tests_unit_verify_mutants_SOURCES = $(VERIFY_SURVEY) tests/unit/verify/mutants.c
.PHONY: mutants
mutants: tests/unit/verify/mutants
	tests/unit/verify/mutants $(srcdir)/models $(SEED)
