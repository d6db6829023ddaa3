libgmrun_a_SOURCES += \
	src/stats/draws.c \
	src/stats/draws.h \
	src/stats/frequencies.c \
	src/stats/frequencies.h \
	src/stats/lags.c \
	src/stats/lags.h \
	src/stats/loo.c \
	src/stats/loo.h \
	src/stats/pairs.c \
	src/stats/pairs.h \
	src/stats/plot_data.c \
	src/stats/plot_data.h \
	src/stats/ranking.c \
	src/stats/ranking.h \
	src/stats/scores.c \
	src/stats/scores.h \
	src/stats/series.c \
	src/stats/series.h \
	src/stats/sort.c \
	src/stats/sort.h \
	src/stats/summary.c \
	src/stats/summary.h \
	src/stats/warnings.c \
	src/stats/warnings.h
