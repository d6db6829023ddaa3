libgmrun_a_SOURCES += \
	src/move/hamiltonian.c \
	src/move/hamiltonian.h \
	src/move/independence.c \
	src/move/jumps.c \
	src/move/lines.c \
	src/move/lines.h \
	src/move/marginal.c \
	src/move/marginal.h \
	src/move/messages.c \
	src/move/messages.h \
	src/move/metric.c \
	src/move/metric.h \
	src/move/metric_fit.c \
	src/move/mirrors.c \
	src/move/normal_series.c \
	src/move/potential.c \
	src/move/potential.h \
	src/move/scales.c \
	src/move/scales.h \
	src/move/steady.c \
	src/move/steady.h \
	src/move/trajectory.c \
	src/move/trajectory.h \
	src/move/tuning.c
