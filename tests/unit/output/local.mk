check_PROGRAMS += tests/unit/output/check
tests_unit_output_check_SOURCES = $(UNIT_MAIN) \
	tests/unit/output/decimal.c \
	tests/unit/output/files.c \
	tests/unit/output/fixture.c \
	tests/unit/output/fixture.h \
	tests/unit/output/print.c \
	tests/unit/output/report.c
tests_unit_output_check_LDADD = $(UNIT_LIBS)
