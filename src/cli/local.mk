bin_PROGRAMS += gmrun
gmrun_LDADD = libgmrun.a $(PROGRAM_LIBS) -lm
gmrun_SOURCES = \
	src/cli/collector.c \
	src/cli/collector.h \
	src/cli/command.c \
	src/cli/command.h \
	src/cli/depfile.c \
	src/cli/depfile.h \
	src/cli/describe.c \
	src/cli/describe.h \
	src/cli/main.c \
	src/cli/mode_check.c \
	src/cli/mode_compare.c \
	src/cli/mode_exact.c \
	src/cli/mode_explain.c \
	src/cli/mode_sample.c \
	src/cli/mode_summarize.c \
	src/cli/modes.h \
	src/cli/opening.c \
	src/cli/opening.h \
	src/cli/options.c \
	src/cli/options.h \
	src/cli/paths.c \
	src/cli/paths.h \
	src/cli/pick.c \
	src/cli/pick.h \
	src/cli/progress.c \
	src/cli/progress.h \
	src/cli/resume.c \
	src/cli/resume.h \
	src/cli/sampler.c \
	src/cli/sampler.h \
	src/cli/signals.c \
	src/cli/signals.h
