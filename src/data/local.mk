libgmrun_a_SOURCES += \
	src/data/column_names.c \
	src/data/column_names.h \
	src/data/data.c \
	src/data/data.h \
	src/data/data_frame.c \
	src/data/data_frame.h \
	src/data/input.c \
	src/data/input.h \
	src/data/numerals.c \
	src/data/numerals.h \
	src/data/r_tree.c \
	src/data/r_tree.h \
	src/data/r_values.c \
	src/data/r_values.h \
	src/data/read_json.c \
	src/data/read_json.h \
	src/data/read_r.c \
	src/data/read_r.h \
	src/data/sheet.c \
	src/data/sheet.h \
	src/data/words.c \
	src/data/words.h
