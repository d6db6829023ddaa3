# Each folder of tests/unit is one program: its unit_suite(), and the main() of tests/unit.
UNIT_MAIN = tests/unit/main.c tests/unit/unit.h
UNIT_SCRATCH = tests/unit/scratch.c tests/unit/scratch.h
UNIT_LIBS = $(LDADD) $(CHECK_LIBS)
check_PROGRAMS =

include tests/bench/local.mk
include tests/fuzz/local.mk
include tests/unit/base/local.mk
include tests/unit/family/local.mk
include tests/unit/engine/local.mk
include tests/unit/syntax/local.mk
include tests/unit/data/local.mk
include tests/unit/model/local.mk
include tests/unit/move/local.mk
include tests/unit/schedule/local.mk
include tests/unit/chain/local.mk
include tests/unit/check/local.mk
include tests/unit/exact/local.mk
include tests/unit/whole/local.mk
include tests/unit/stats/local.mk
include tests/unit/draws/local.mk
include tests/unit/report/local.mk
include tests/unit/run/local.mk

# `make check TESTS="models/dist test_report"` runs only the tests whose path holds one of the words.
check-local: $(bin_PROGRAMS) $(check_PROGRAMS)
	$(AM_V_at)$(PYTHON) -B $(srcdir)/tests/run.py --gmrun gmrun --units '$(check_PROGRAMS)' $(TESTS)

EXTRA_DIST += tests/README.md tests/run.py tests/runner tests/cli tests/models
