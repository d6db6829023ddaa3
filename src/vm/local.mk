libgmrun_a_SOURCES += \
	src/vm/machine.h
