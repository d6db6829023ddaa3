FUZZ_SOURCES = \
	tests/fuzz/checkpoint.c \
	tests/fuzz/data.c \
	tests/fuzz/draws.c \
	tests/fuzz/harness.c \
	tests/fuzz/harness.h \
	tests/fuzz/model.c

# `make check` feeds the targets their seeds, and every input that once broke one.
check_PROGRAMS += tests/fuzz/check
tests_fuzz_check_SOURCES = $(UNIT_MAIN) $(FUZZ_SOURCES) tests/fuzz/suite.c
tests_fuzz_check_CPPFLAGS = $(AM_CPPFLAGS) -DSOURCE_TOP='"$(abs_srcdir)"'
tests_fuzz_check_LDADD = $(UNIT_LIBS)

# `make fuzz` runs each target under libFuzzer, from a build of its own in fuzz/.
FUZZ_TARGETS = model bugs data r_data draws checkpoint
FUZZ_SECONDS = 900
FUZZ_CC = clang -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all $(AM_CFLAGS) \
	-DGM_SANITIZED $(DEFS) $(tests_fuzz_check_CPPFLAGS) -DGM_MAX_ELEMENTS=8192UL
FUZZ_OBJECTS = $(patsubst %,fuzz/objects/%.o, \
	$(basename $(filter-out %.h,$(libgmrun_a_SOURCES) $(FUZZ_SOURCES))))

if X86_KERNELS
FUZZ_OBJECTS += $(foreach set,avx2 avx512, \
	$(patsubst %.c,fuzz/objects/$(set)/%.o,$(filter %.c,$(KERNEL_SOURCES))))
endif
FUZZ_COMPILE = $(AM_V_CC)$(MKDIR_P) $(@D) && $(FUZZ_CC) -fsanitize=fuzzer-no-link -MMD -MP -c -o $@ $<

fuzz/objects/%.o: %.c | $(BUILT_SOURCES)
	$(FUZZ_COMPILE)
fuzz/objects/avx2/%.o: %.c
	$(FUZZ_COMPILE) $(libavx2_a_CFLAGS)
fuzz/objects/avx512/%.o: %.c
	$(FUZZ_COMPILE) $(libavx512_a_CFLAGS)
-include $(wildcard $(FUZZ_OBJECTS:.o=.d))

$(FUZZ_TARGETS:%=fuzz/%): fuzz/%: tests/fuzz/entry.c $(FUZZ_OBJECTS)
	$(AM_V_CCLD)$(FUZZ_CC) -fsanitize=fuzzer -DFUZZ_TARGET=fuzz_$* -o $@ $^ $(DEPS_LIBS) -lm $(LIBS)

fuzz/model: tests/fuzz/mutator.c

fuzz/corpus: | gmrun$(EXEEXT)
	$(AM_V_GEN)$(PYTHON) $(srcdir)/tests/fuzz/seeds.py gmrun$(EXEEXT) $@

fuzz-%: fuzz/% fuzz/corpus
	$< -max_total_time=$(FUZZ_SECONDS) -max_len=4096 -timeout=20 -print_final_stats=1 \
		-artifact_prefix=$(abs_builddir)/$<- fuzz/corpus/$* $(srcdir)/tests/fuzz/inputs/$*
fuzz: $(FUZZ_TARGETS:%=fuzz-%)
.PHONY: fuzz

clean-local:
	rm -rf fuzz/objects $(FUZZ_TARGETS:%=fuzz/%)

EXTRA_DIST += tests/fuzz/entry.c tests/fuzz/inputs tests/fuzz/mutator.c tests/fuzz/seeds.py
