libgmrun_a_SOURCES += \
	src/blanket/blanket.h \
	src/blanket/collapse.c \
	src/blanket/conditional.c \
	src/blanket/conjugate.c \
	src/blanket/elements.c \
	src/blanket/factors.c \
	src/blanket/kernels.c \
	src/blanket/members.c \
	src/blanket/parts.h \
	src/blanket/routes.c \
	src/blanket/series.c \
	src/blanket/spikes.c
