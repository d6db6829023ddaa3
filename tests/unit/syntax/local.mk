check_PROGRAMS += tests/unit/syntax/check
tests_unit_syntax_check_SOURCES = $(UNIT_MAIN) tests/unit/syntax/suite.c
tests_unit_syntax_check_LDADD = $(UNIT_LIBS)
