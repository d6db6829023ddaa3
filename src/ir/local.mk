libgmrun_a_SOURCES += \
	src/ir/bounds.c \
	src/ir/bounds.h \
	src/ir/conditions.c \
	src/ir/conditions.h \
	src/ir/exactness.c \
	src/ir/exactness.h \
	src/ir/expr.c \
	src/ir/expr.h \
	src/ir/intern.c \
	src/ir/intern.h \
	src/ir/loop.c \
	src/ir/loop.h \
	src/ir/map.c \
	src/ir/map.h \
	src/ir/matrix_calls.c \
	src/ir/matrix_calls.h \
	src/ir/named_array.c \
	src/ir/named_array.h \
	src/ir/ops.h \
	src/ir/rewrite.c \
	src/ir/rewrite.h \
	src/ir/routine.h \
	src/ir/set.c \
	src/ir/set.h \
	src/ir/step.c \
	src/ir/step.h
