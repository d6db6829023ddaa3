libgmrun_a_SOURCES += \
	src/chain/audit.c \
	src/chain/audit.h \
	src/chain/checkpoint.c \
	src/chain/checkpoint.h \
	src/chain/crew.c \
	src/chain/crew.h \
	src/chain/journal.c \
	src/chain/journal.h \
	src/chain/listener.h \
	src/chain/manifest.c \
	src/chain/manifest.h \
	src/chain/recording.c \
	src/chain/recording.h \
	src/chain/replay.c \
	src/chain/replay.h \
	src/chain/run.c \
	src/chain/run.h \
	src/chain/sweeper.c \
	src/chain/sweeper.h \
	src/chain/taps.c \
	src/chain/taps.h \
	src/chain/upgrade.c \
	src/chain/upgrade.h \
	src/chain/watch.c \
	src/chain/watch.h \
	src/chain/worker.c \
	src/chain/worker.h
