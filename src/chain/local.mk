libgmrun_a_SOURCES += \
	src/chain/allotment.c \
	src/chain/allotment.h \
	src/chain/chains.c \
	src/chain/chains.h \
	src/chain/checkpoint.c \
	src/chain/checkpoint.h \
	src/chain/journal.c \
	src/chain/journal.h \
	src/chain/listener.h \
	src/chain/manifest.c \
	src/chain/manifest.h \
	src/chain/recording.c \
	src/chain/recording.h \
	src/chain/sweeper.c \
	src/chain/sweeper.h \
	src/chain/worker.c \
	src/chain/worker.h
