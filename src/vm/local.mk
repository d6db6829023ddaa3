libgmrun_a_SOURCES += \
	src/vm/access.c \
	src/vm/address.c \
	src/vm/address.h \
	src/vm/binders.c \
	src/vm/calls.c \
	src/vm/calls.h \
	src/vm/compile.c \
	src/vm/compile.h \
	src/vm/compiler.h \
	src/vm/cost.c \
	src/vm/cost.h \
	src/vm/draft.c \
	src/vm/draft.h \
	src/vm/estimate.c \
	src/vm/estimate.h \
	src/vm/inside.h \
	src/vm/interpreter.c \
	src/vm/interpreter.h \
	src/vm/log_sums.c \
	src/vm/loops.c \
	src/vm/loops.h \
	src/vm/machine.c \
	src/vm/machine.h \
	src/vm/nest.c \
	src/vm/pool.c \
	src/vm/pool.h \
	src/vm/premises.c \
	src/vm/premises.h \
	src/vm/program.h \
	src/vm/rows.c \
	src/vm/scalar_functions.c \
	src/vm/scalar_functions.h \
	src/vm/shortcuts.c \
	src/vm/tables.c \
	src/vm/tables.h \
	src/vm/values.c

# The kernels are built once for each instruction set, and one set is chosen at start-up.
KERNEL_SOURCES = \
	src/vm/kernels/choose.c \
	src/vm/kernels/combine.h \
	src/vm/kernels/control.c \
	src/vm/kernels/elements.c \
	src/vm/kernels/functions.h \
	src/vm/kernels/kernel.h \
	src/vm/kernels/memory.c \
	src/vm/kernels/random.c \
	src/vm/kernels/reduce.c \
	src/vm/kernels/shifted.h \
	src/vm/kernels/simd.h \
	src/vm/kernels/slice.c
libgmrun_a_SOURCES += $(KERNEL_SOURCES)

if X86_KERNELS
noinst_LIBRARIES += libavx2.a libavx512.a
libavx2_a_SOURCES = $(KERNEL_SOURCES)
libavx2_a_CFLAGS = $(AM_CFLAGS) -DGM_FOR_AVX2 -mavx2 -mfma
libavx512_a_SOURCES = $(KERNEL_SOURCES)
libavx512_a_CFLAGS = $(AM_CFLAGS) -DGM_FOR_AVX512 -mavx512f -mavx512dq -mavx512vl -mfma
libgmrun_a_LIBADD += $(libavx2_a_OBJECTS) $(libavx512_a_OBJECTS)
endif
