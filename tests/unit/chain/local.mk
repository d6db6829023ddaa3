check_PROGRAMS += tests/unit/chain/check
tests_unit_chain_check_SOURCES = $(UNIT_MAIN) $(UNIT_SCRATCH) \
	tests/unit/chain/allotment.c \
	tests/unit/chain/audit.c \
	tests/unit/chain/cases.h \
	tests/unit/chain/checkpoint.c \
	tests/unit/chain/suite.c \
	tests/unit/chain/upgrade.c
tests_unit_chain_check_LDADD = $(UNIT_LIBS)
