libgmrun_a_SOURCES += \
	src/optimise/colour.c \
	src/optimise/colour.h \
	src/optimise/evaluate.c \
	src/optimise/evaluate.h \
	src/optimise/fold.c \
	src/optimise/hoist.c \
	src/optimise/look_up.c \
	src/optimise/look_up.h \
	src/optimise/lower.c \
	src/optimise/monomials.c \
	src/optimise/monomials.h \
	src/optimise/passes.c \
	src/optimise/passes.h \
	src/optimise/passing.c \
	src/optimise/passing.h \
	src/optimise/plan.c \
	src/optimise/plan.h \
	src/optimise/reads.c \
	src/optimise/reads.h \
	src/optimise/regroup.c \
	src/optimise/share.c \
	src/optimise/sparse.c \
	src/optimise/statistics.c \
	src/optimise/sums.c \
	src/optimise/sums.h \
	src/optimise/tallies.c \
	src/optimise/tallies.h
