libgmrun_a_SOURCES += \
	src/base/arena.c \
	src/base/arena.h \
	src/base/components.c \
	src/base/components.h \
	src/base/cores.c \
	src/base/cores.h \
	src/base/diag.c \
	src/base/diag.h \
	src/base/file.c \
	src/base/file.h \
	src/base/lanes.h \
	src/base/number.h \
	src/base/stream.c \
	src/base/stream.h
