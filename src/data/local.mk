libgmrun_a_SOURCES += \
	src/data/data.c \
	src/data/data.h \
	src/data/input.c \
	src/data/input.h \
	src/data/json.c \
	src/data/json.h \
	src/data/names.c \
	src/data/names.h \
	src/data/sheet.c \
	src/data/sheet.h \
	src/data/spelling.c \
	src/data/spelling.h \
	src/data/table.c \
	src/data/table.h \
	src/data/words.c \
	src/data/words.h
