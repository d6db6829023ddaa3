libgmrun_a_SOURCES += \
	src/gradient/gradient.c \
	src/gradient/gradient.h \
	src/gradient/partials.c \
	src/gradient/partials.h \
	src/gradient/sharing.c \
	src/gradient/sharing.h \
	src/gradient/smooth.c \
	src/gradient/smooth.h
