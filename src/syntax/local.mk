libgmrun_a_SOURCES += \
	src/syntax/arguments.c \
	src/syntax/arguments.h \
	src/syntax/mistakes.c \
	src/syntax/nodes.c \
	src/syntax/parse.c \
	src/syntax/parse.h \
	src/syntax/reader.h \
	src/syntax/spelling.c \
	src/syntax/spelling.h \
	src/syntax/tokens.c \
	src/syntax/tree.c \
	src/syntax/tree.h
