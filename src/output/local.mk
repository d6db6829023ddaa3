libgmrun_a_SOURCES += \
	src/output/print.h \
	src/output/report.h \
	src/output/run.h \
	src/output/saved.h \
	src/output/writer.h
