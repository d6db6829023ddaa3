libgmrun_a_SOURCES += \
	src/model/build.h \
	src/model/fault.h \
	src/model/model.h
