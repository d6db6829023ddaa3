libgmrun_a_SOURCES += \
	src/derive/derive.c \
	src/derive/derive.h \
	src/derive/factor.c \
	src/derive/factor.h \
	src/derive/finite.c \
	src/derive/gaussian.c \
	src/derive/pattern.c \
	src/derive/pattern.h \
	src/derive/precise.c \
	src/derive/precise.h \
	src/derive/slope.c \
	src/derive/slope.h \
	src/derive/system.c \
	src/derive/system.h \
	src/derive/weights.c \
	src/derive/weights.h
