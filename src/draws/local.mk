libgmrun_a_SOURCES += \
	src/draws/array_file.c \
	src/draws/decimal.c \
	src/draws/decimal.h \
	src/draws/escape.c \
	src/draws/escape.h \
	src/draws/npy.h \
	src/draws/provenance.h \
	src/draws/read_coda.c \
	src/draws/read_csv.c \
	src/draws/read_npy.c \
	src/draws/reading.c \
	src/draws/reading.h \
	src/draws/saved.c \
	src/draws/saved.h \
	src/draws/write_coda.c \
	src/draws/write_csv.c \
	src/draws/write_npy.c \
	src/draws/writer.c \
	src/draws/writer.h \
	src/draws/writing.h
