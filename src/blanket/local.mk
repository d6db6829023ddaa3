libgmrun_a_SOURCES += \
	src/blanket/allocations.c \
	src/blanket/blanket.h \
	src/blanket/calls.c \
	src/blanket/calls.h \
	src/blanket/collapse.c \
	src/blanket/conditional.c \
	src/blanket/conjugate.c \
	src/blanket/density.c \
	src/blanket/elements.c \
	src/blanket/expansion.c \
	src/blanket/factors.c \
	src/blanket/kernels.c \
	src/blanket/left_sides.c \
	src/blanket/matrices.c \
	src/blanket/members.c \
	src/blanket/moved_laws.c \
	src/blanket/parents.h \
	src/blanket/parts.h \
	src/blanket/routes.c \
	src/blanket/series.c \
	src/blanket/series.h \
	src/blanket/spikes.c \
	src/blanket/ties.c
