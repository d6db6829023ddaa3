check_PROGRAMS += tests/unit/engine/check
tests_unit_engine_check_SOURCES = $(UNIT_MAIN) \
	tests/unit/engine/generate.c \
	tests/unit/engine/generate.h \
	tests/unit/engine/reference.c \
	tests/unit/engine/reference.h \
	tests/unit/engine/suite.c
tests_unit_engine_check_LDADD = $(UNIT_LIBS)
