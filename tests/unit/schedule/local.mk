check_PROGRAMS += tests/unit/schedule/check
tests_unit_schedule_check_SOURCES = $(UNIT_MAIN) \
	tests/unit/schedule/fixture.c \
	tests/unit/schedule/fixture.h \
	tests/unit/schedule/reads.c \
	tests/unit/schedule/steps.c
tests_unit_schedule_check_LDADD = $(UNIT_LIBS)
