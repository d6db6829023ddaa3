libgmrun_a_SOURCES += \
	src/schedule/schedule.h
