libgmrun_a_SOURCES += \
	src/graph/finite_forest.c \
	src/graph/finite_forest.h \
	src/graph/graph.c \
	src/graph/graph.h \
	src/graph/places.c \
	src/graph/places.h
