libgmrun_a_SOURCES += \
	src/chain/sweeper.h
