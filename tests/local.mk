# Each folder of tests/unit is one program: its unit_suite(), and the main() of tests/unit.
UNIT_MAIN = tests/unit/main.c tests/unit/unit.h
UNIT_LIBS = $(LDADD) $(CHECK_LIBS)
check_PROGRAMS =
TESTS = $(check_PROGRAMS)

include tests/unit/dist/local.mk
include tests/unit/engine/local.mk
include tests/unit/syntax/local.mk
include tests/unit/data/local.mk
include tests/unit/model/local.mk
include tests/unit/schedule/local.mk
include tests/unit/chain/local.mk
include tests/unit/verify/local.mk
include tests/unit/stats/local.mk
include tests/unit/output/local.mk
