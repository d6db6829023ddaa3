check_PROGRAMS += tests/unit/stats/check
tests_unit_stats_check_SOURCES = $(UNIT_MAIN) \
	tests/unit/stats/fixture.c \
	tests/unit/stats/fixture.h \
	tests/unit/stats/reference.c \
	tests/unit/stats/reference.h \
	tests/unit/stats/store.c \
	tests/unit/stats/summary.c \
	tests/unit/stats/table.c \
	tests/unit/stats/warnings.c
tests_unit_stats_check_LDADD = $(UNIT_LIBS)
