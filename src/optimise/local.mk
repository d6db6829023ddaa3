libgmrun_a_SOURCES += \
	src/optimise/evaluate.h \
	src/optimise/plan.h \
	src/optimise/reads.h
