libgmrun_a_SOURCES += \
	src/graph/graph.c \
	src/graph/graph.h \
	src/graph/places.c \
	src/graph/places.h
