libgmrun_a_SOURCES += \
	src/algebra/arithmetic.c \
	src/algebra/indices.c \
	src/algebra/logic.c \
	src/algebra/regions.c \
	src/algebra/term.c \
	src/algebra/term.h
