check_PROGRAMS += tests/unit/data/check
tests_unit_data_check_SOURCES = $(UNIT_MAIN) \
	tests/unit/data/ask.c \
	tests/unit/data/ask.h \
	tests/unit/data/csv.c \
	tests/unit/data/json.c \
	tests/unit/data/r.c \
	tests/unit/data/suite.c
tests_unit_data_check_LDADD = $(UNIT_LIBS)
