libgmrun_a_SOURCES += \
	src/run/choice.c \
	src/run/choice.h \
	src/run/collector.c \
	src/run/collector.h \
	src/run/describe.c \
	src/run/describe.h \
	src/run/mode_check.c \
	src/run/mode_compare.c \
	src/run/mode_derive.c \
	src/run/mode_exact.c \
	src/run/mode_explain.c \
	src/run/mode_sample.c \
	src/run/mode_summarize.c \
	src/run/rate_counter.c \
	src/run/rate_counter.h \
	src/run/resume.c \
	src/run/resume.h \
	src/run/run.c \
	src/run/run.h \
	src/run/sampler.c \
	src/run/sampler.h
