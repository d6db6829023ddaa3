libgmrun_a_SOURCES += \
	src/dist/dist.h \
	src/dist/stream.c \
	src/dist/stream.h \
	src/dist/table.c \
	src/dist/table.h \
	src/dist/ziggurat.c \
	src/dist/ziggurat.h
