libgmrun_a_SOURCES += \
	src/exact/affine_sweep.c \
	src/exact/affine_sweep.h \
	src/exact/exact.c \
	src/exact/exact.h \
	src/exact/finite_chain.c \
	src/exact/gaussian_chain.c \
	src/exact/problem.h \
	src/exact/state_space.c \
	src/exact/state_space.h \
	src/exact/transition_matrix.c \
	src/exact/transition_matrix.h
