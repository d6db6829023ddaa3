libgmrun_a_SOURCES += \
	src/linalg/dense.c \
	src/linalg/dense.h \
	src/linalg/krylov.c \
	src/linalg/krylov.h \
	src/linalg/pattern.c \
	src/linalg/pattern.h \
	src/linalg/powers.c \
	src/linalg/powers.h \
	src/linalg/sparse_cholesky.c \
	src/linalg/sparse_cholesky.h
