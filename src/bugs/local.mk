libgmrun_a_SOURCES += \
	src/bugs/bugs.c \
	src/bugs/bugs.h \
	src/bugs/bugs_functions.c \
	src/bugs/bugs_laws.c \
	src/bugs/bugs_text.c \
	src/bugs/bugs_text.h \
	src/bugs/data_block.c \
	src/bugs/directed.c \
	src/bugs/inference.c \
	src/bugs/make.c \
	src/bugs/node_arrays.c \
	src/bugs/observed.c \
	src/bugs/operators.c \
	src/bugs/phrases.c \
	src/bugs/references.c \
	src/bugs/relations.c \
	src/bugs/statements.c \
	src/bugs/translator.h
