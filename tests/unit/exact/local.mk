check_PROGRAMS += tests/unit/exact/check
tests_unit_exact_check_SOURCES = $(UNIT_MAIN) \
	tests/unit/exact/cases.h \
	tests/unit/exact/exact.c \
	tests/unit/exact/krylov.c \
	tests/unit/exact/suite.c \
	tests/unit/trial.c \
	tests/unit/trial.h
tests_unit_exact_check_LDADD = $(UNIT_LIBS)
