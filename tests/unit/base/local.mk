check_PROGRAMS += tests/unit/base/check
tests_unit_base_check_SOURCES = $(UNIT_MAIN) $(UNIT_SCRATCH) \
	tests/unit/base/cases.h \
	tests/unit/base/cores.c \
	tests/unit/base/file.c \
	tests/unit/base/suite.c
tests_unit_base_check_LDADD = $(UNIT_LIBS)
