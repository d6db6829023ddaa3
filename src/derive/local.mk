libgmrun_a_SOURCES += \
	src/derive/derive.c \
	src/derive/derive.h \
	src/derive/finite.c \
	src/derive/gaussian.c \
	src/derive/precise.c \
	src/derive/precise.h \
	src/derive/slope.c \
	src/derive/slope.h \
	src/derive/sparse_calls.c \
	src/derive/sparse_calls.h \
	src/derive/system.c \
	src/derive/system.h \
	src/derive/weights.c \
	src/derive/weights.h
