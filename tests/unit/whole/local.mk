WHOLE_MODELS = \
	tests/unit/trial.c \
	tests/unit/trial.h \
	tests/unit/whole/arrays.c \
	tests/unit/whole/arrays.h \
	tests/unit/whole/blocks.c \
	tests/unit/whole/calls.c \
	tests/unit/whole/claims.c \
	tests/unit/whole/claims.h \
	tests/unit/whole/conditionals.c \
	tests/unit/whole/draft.c \
	tests/unit/whole/draft.h \
	tests/unit/whole/examine.c \
	tests/unit/whole/examine.h \
	tests/unit/whole/generate.c \
	tests/unit/whole/generate.h \
	tests/unit/whole/laws.c \
	tests/unit/whole/passages.c \
	tests/unit/whole/recursions.c \
	tests/unit/whole/seeds.c \
	tests/unit/whole/seeds.h \
	tests/unit/whole/steps.h \
	tests/unit/whole/sums.c \
	tests/unit/whole/tallies.c \
	tests/unit/whole/terms.c \
	tests/unit/whole/terms.h \
	tests/unit/whole/ties.c \
	tests/unit/whole/vectors.c

check_PROGRAMS += tests/unit/whole/check
tests_unit_whole_check_SOURCES = $(UNIT_MAIN) $(WHOLE_MODELS) tests/unit/whole/suite.c
tests_unit_whole_check_LDADD = $(UNIT_LIBS)

# `make whole-models SECONDS=1800` or `SEEDS=5000:200` tries more of them than `make check` does.
SEEDS = 1
SECONDS = $(if $(findstring :,$(SEEDS)),,60)
EXTRA_PROGRAMS += tests/unit/whole/search
CLEANFILES += tests/unit/whole/search
tests_unit_whole_search_SOURCES = $(WHOLE_MODELS) tests/unit/whole/search.c
.PHONY: whole-models
whole-models: tests/unit/whole/search
	tests/unit/whole/search $(SEEDS) $(SECONDS)
