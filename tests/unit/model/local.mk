check_PROGRAMS += tests/unit/model/check
tests_unit_model_check_SOURCES = $(UNIT_MAIN) tests/unit/model/suite.c
tests_unit_model_check_LDADD = $(UNIT_LIBS)
