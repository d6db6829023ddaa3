libgmrun_a_SOURCES += \
	src/audit/audit.c \
	src/audit/audit.h \
	src/audit/taps.c \
	src/audit/taps.h
