check_PROGRAMS += tests/unit/move/check
tests_unit_move_check_SOURCES = $(UNIT_MAIN) \
	tests/unit/move/gradients.c \
	tests/unit/move/invariance.c \
	tests/unit/move/suite.h \
	tests/unit/trial.c \
	tests/unit/trial.h
tests_unit_move_check_LDADD = $(UNIT_LIBS)
