libgmrun_a_SOURCES += \
	src/schedule/batch.c \
	src/schedule/batch.h \
	src/schedule/collapsed.c \
	src/schedule/collapsed.h \
	src/schedule/drawing.c \
	src/schedule/drawing.h \
	src/schedule/monitors.c \
	src/schedule/order_rule.c \
	src/schedule/order_rule.h \
	src/schedule/orders.c \
	src/schedule/orders.h \
	src/schedule/refusal.c \
	src/schedule/schedule.c \
	src/schedule/schedule.h
