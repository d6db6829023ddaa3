libgmrun_a_SOURCES += \
	src/optimise/evaluate.h \
	src/optimise/passing.c \
	src/optimise/passing.h \
	src/optimise/plan.h \
	src/optimise/reads.c \
	src/optimise/reads.h
