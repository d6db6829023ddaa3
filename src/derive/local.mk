libgmrun_a_SOURCES += \
	src/derive/blankets.c \
	src/derive/derive.c \
	src/derive/derive.h \
	src/derive/elimination.c \
	src/derive/elimination.h \
	src/derive/factors.c \
	src/derive/factors.h \
	src/derive/finite.c \
	src/derive/forest.c \
	src/derive/forest.h \
	src/derive/forest_method.c \
	src/derive/gaussian.c \
	src/derive/joint_weights.c \
	src/derive/joint_weights.h \
	src/derive/log_terms.c \
	src/derive/log_terms.h \
	src/derive/merging.c \
	src/derive/potentials.c \
	src/derive/potentials.h \
	src/derive/precise.c \
	src/derive/precise.h \
	src/derive/slope.c \
	src/derive/slope.h \
	src/derive/system.c \
	src/derive/system.h
