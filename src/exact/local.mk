libgmrun_a_SOURCES += \
	src/exact/exact.c \
	src/exact/exact.h \
	src/exact/finite_chain.c \
	src/exact/gaussian_chain.c \
	src/exact/problem.h \
	src/exact/transition_matrix.c \
	src/exact/transition_matrix.h
