libgmrun_a_SOURCES += \
	src/verify/check.h \
	src/verify/exact.h
