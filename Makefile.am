# One non-recursive build. Each folder lists its own files in its local.mk.
AM_CPPFLAGS = -I$(srcdir)/src -Isrc -D_GNU_SOURCE $(DEPS_CFLAGS)
# Fused multiply-adds are written out, so that every form of a kernel rounds alike.
AM_CFLAGS = -std=c11 -Wall -Wextra -pthread -ffp-contract=off -fno-math-errno
# Each shared library adds to the start-up time, so the unused ones are left out.
AM_LDFLAGS = -Wl,--as-needed
LDADD = libgmrun.a $(DEPS_LIBS) -lm

bin_PROGRAMS =
EXTRA_PROGRAMS =
noinst_LIBRARIES = libgmrun.a
libgmrun_a_SOURCES =
libgmrun_a_LIBADD =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST =

include grammar/local.mk
include src/base/local.mk
include src/linalg/local.mk
include src/ir/local.mk
include src/family/local.mk
include src/vm/local.mk
include src/optimise/local.mk
include src/syntax/local.mk
include src/algebra/local.mk
include src/blanket/local.mk
include src/data/local.mk
include src/model/local.mk
include src/graph/local.mk
include src/derive/local.mk
include src/bugs/local.mk
include src/gradient/local.mk
include src/move/local.mk
include src/schedule/local.mk
include src/chain/local.mk
include src/audit/local.mk
include src/check/local.mk
include src/exact/local.mk
include src/stats/local.mk
include src/draws/local.mk
include src/report/local.mk
include src/run/local.mk
include src/cli/local.mk
include clients/local.mk
include docs/local.mk
include models/local.mk
include packaging/local.mk
include share/local.mk
include tests/local.mk

EXTRA_DIST += bootstrap

# `make lint` runs clang-tidy on every hand-written C file, and `make lint/src/base/diag.c` on one.
lint: $(patsubst %,lint/%,$(sort $(filter %.c,$(DIST_SOURCES))))
# The analyser's default budget for each function would take most of CI's time.
lint/%: % $(BUILT_SOURCES)
	$(AM_V_at)clang-tidy --quiet $< -- $(DEFS) $(AM_CPPFLAGS) $(CHECK_CFLAGS) $(AM_CFLAGS) \
		-DSOURCE_TOP='"$(srcdir)"' -fopenmp-simd -fno-caret-diagnostics \
		-Xclang -analyzer-config -Xclang max-nodes=10000
.PHONY: lint
