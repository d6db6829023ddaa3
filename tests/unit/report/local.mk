check_PROGRAMS += tests/unit/report/check
tests_unit_report_check_SOURCES = $(UNIT_MAIN) $(UNIT_SCRATCH) \
	tests/unit/report/cases.h \
	tests/unit/report/print.c \
	tests/unit/report/report.c \
	tests/unit/report/suite.c
tests_unit_report_check_LDADD = $(UNIT_LIBS)
