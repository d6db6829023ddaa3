libgmrun_a_SOURCES += \
	src/derive/derive.c \
	src/derive/derive.h \
	src/derive/finite.c \
	src/derive/gaussian.c \
	src/derive/precise.c \
	src/derive/precise.h \
	src/derive/slope.c \
	src/derive/slope.h \
	src/derive/system.c \
	src/derive/system.h
