libgmrun_a_SOURCES += \
	src/algebra/arithmetic.c \
	src/algebra/conditions.c \
	src/algebra/indices.c \
	src/algebra/sums.c \
	src/algebra/term.c \
	src/algebra/term.h
