libgmrun_a_SOURCES += \
	src/gradient/adjoint.c \
	src/gradient/adjoint.h \
	src/gradient/array_densities.c \
	src/gradient/gradient.c \
	src/gradient/gradient.h \
	src/gradient/partials.c \
	src/gradient/partials.h \
	src/gradient/reverse.h \
	src/gradient/reverse_calls.c \
	src/gradient/reverse_recurrence.c \
	src/gradient/sharing.c \
	src/gradient/sharing.h \
	src/gradient/smooth.c \
	src/gradient/smooth.h
