bin_PROGRAMS += gmrun
gmrun_LDADD = libgmrun.a $(PROGRAM_LIBS) -lm
gmrun_SOURCES = \
	src/cli/depfile.c \
	src/cli/depfile.h \
	src/cli/main.c \
	src/cli/options.c \
	src/cli/options.h \
	src/cli/paths.c \
	src/cli/paths.h \
	src/cli/progress.c \
	src/cli/progress.h \
	src/cli/signals.c \
	src/cli/signals.h
