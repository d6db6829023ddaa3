# `make bench BENCH="lasso hmm --chains 1"`; BENCH=--help lists the options.
EXTRA_PROGRAMS += tests/bench/baseline/baseline
tests_bench_baseline_baseline_SOURCES = \
	tests/bench/baseline/baseline.h \
	tests/bench/baseline/labels.c \
	tests/bench/baseline/main.c \
	tests/bench/baseline/regression.c \
	tests/bench/baseline/simple.c \
	tests/bench/baseline/topics.c \
	tests/bench/baseline/wishart.c
tests_bench_baseline_baseline_LDADD = $(DEPS_LIBS) -lm
# The rival is tuned for the machine that it runs on. gmrun is not.
tests_bench_baseline_baseline_CFLAGS = -Wall -Wextra -DHAVE_INLINE -march=native -fno-math-errno \
	-ftree-vectorize -fopenmp-simd

bench: gmrun$(EXEEXT) tests/bench/baseline/baseline$(EXEEXT)
	$(AM_V_at)$(PYTHON) -B $(srcdir)/tests/bench/race.py $^ $(BENCH)
.PHONY: bench

CLEANFILES += tests/bench/baseline/baseline$(EXEEXT)
EXTRA_DIST += tests/bench/formulas.py tests/bench/race.py tests/bench/models

# `make bench-peers` races Stan, which CMDSTAN names, and JAGS.
bench-peers: gmrun$(EXEEXT)
	$(AM_V_at)$(PYTHON) -B $(srcdir)/tests/bench/peers.py $^ $(BENCH)
.PHONY: bench-peers

EXTRA_DIST += tests/bench/peers.py tests/bench/peers

# `make bench-outputs` times the summary and the files.
EXTRA_PROGRAMS += tests/bench/plain_output
tests_bench_plain_output_LDADD = $(DEPS_LIBS)

bench-outputs: gmrun$(EXEEXT) tests/bench/plain_output$(EXEEXT)
	$(AM_V_at)$(PYTHON) -B $(srcdir)/tests/bench/outputs.py $^ $(BENCH)
.PHONY: bench-outputs

CLEANFILES += tests/bench/plain_output$(EXEEXT)
EXTRA_DIST += tests/bench/outputs.py

# `make bench-draws BENCH="poisson wishart"` times each family's draw, or those.
EXTRA_PROGRAMS += tests/bench/plain_draws
tests_bench_plain_draws_LDADD = $(DEPS_LIBS) -lm

bench-draws: gmrun$(EXEEXT) tests/bench/plain_draws$(EXEEXT)
	$(AM_V_at)$(PYTHON) -B $(srcdir)/tests/bench/draws.py $(abspath $^) $(BENCH)
.PHONY: bench-draws

CLEANFILES += tests/bench/plain_draws$(EXEEXT)
EXTRA_DIST += tests/bench/draws.py
