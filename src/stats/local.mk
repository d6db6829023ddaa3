libgmrun_a_SOURCES += \
	src/stats/draws.h \
	src/stats/summary.h \
	src/stats/table.h \
	src/stats/warnings.h
