libgmrun_a_SOURCES += \
	src/ir/expr.h \
	src/ir/law.h \
	src/ir/linalg.h \
	src/ir/map.h \
	src/ir/ops.h \
	src/ir/rewrite.h \
	src/ir/routine.h \
	src/ir/step.h
