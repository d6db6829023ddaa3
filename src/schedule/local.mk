libgmrun_a_SOURCES += \
	src/schedule/batch.c \
	src/schedule/batch.h \
	src/schedule/candidates.c \
	src/schedule/candidates.h \
	src/schedule/collapsed.c \
	src/schedule/collapsed.h \
	src/schedule/drawing.c \
	src/schedule/drawing.h \
	src/schedule/islands.c \
	src/schedule/islands.h \
	src/schedule/monitors.c \
	src/schedule/moves.c \
	src/schedule/moves.h \
	src/schedule/order_messages.c \
	src/schedule/order_rule.c \
	src/schedule/order_rule.h \
	src/schedule/rates.c \
	src/schedule/rates.h \
	src/schedule/schedule.c \
	src/schedule/schedule.h \
	src/schedule/window.c \
	src/schedule/window.h
