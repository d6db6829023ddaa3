libgmrun_a_SOURCES += \
	src/blanket/allocations.c \
	src/blanket/blanket.h \
	src/blanket/coefficients.c \
	src/blanket/coefficients.h \
	src/blanket/collapse.c \
	src/blanket/conjugate.c \
	src/blanket/density.c \
	src/blanket/expansion.c \
	src/blanket/family_calls.c \
	src/blanket/family_calls.h \
	src/blanket/full_conditional.c \
	src/blanket/kernels.c \
	src/blanket/left_sides.c \
	src/blanket/matrices.c \
	src/blanket/members.c \
	src/blanket/moved_laws.c \
	src/blanket/parents.h \
	src/blanket/parts.h \
	src/blanket/plates.c \
	src/blanket/routes.c \
	src/blanket/scalars.c \
	src/blanket/spikes.c \
	src/blanket/ties.c
