#include "vm/inside.h"
#include "vm/pool.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const ptrdiff_t gm_no_offset = 0;

extern const struct gm_kernels gm_kernels_baseline, gm_kernels_avx2, gm_kernels_avx512;

/* The best that the CPU has, up to the set that the environment names in GMRUN_KERNELS. */
static const struct gm_kernels *chosen_kernels(void)
{
#ifdef HAVE_X86_KERNELS
    const char *limit = getenv("GMRUN_KERNELS");
    const bool may_use_avx512 = !limit || !strcmp(limit, gm_kernels_avx512.name);
    const bool may_use_avx2 = may_use_avx512 || !strcmp(limit, gm_kernels_avx2.name);
    if (may_use_avx512 && __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"))
        return &gm_kernels_avx512;
    if (may_use_avx2 && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return &gm_kernels_avx2;
#endif
    return &gm_kernels_baseline;
}

size_t gm_machine_max_lanes(void)
{
    const size_t width = chosen_kernels()->width;
    return width < GM_MAX_LANES ? width : GM_MAX_LANES;
}

const char *gm_machine_kernels_name(void)
{
    return chosen_kernels()->name;
}

/* Room on a cache line of its own, which no other thread's data shares. */
#define NEW_ALIGNED(arena, type)                                                                   \
    ((type *)gm_arena_doubles((arena), sizeof(type) / sizeof(double) + 1))

struct gm_noise *gm_noise_new(struct gm_machine *machine)
{
    struct gm_noise *noise = NEW_ALIGNED(machine->arena, struct gm_noise);
    gm_noise_seed(noise, machine->lanes, (const uint64_t[GM_MAX_LANES]){0});
    return noise;
}

void gm_noise_seed(struct gm_noise *noise, size_t lanes, const uint64_t *keys)
{
    for (size_t lane = 0; lane < lanes; lane++) {
        struct gm_stream stream = gm_stream_seeded(keys[lane]);
        for (size_t substream = 0; substream < GM_SUBSTREAMS; substream++) {
            const struct gm_stream seeded = gm_stream_seeded(gm_stream_bits(&stream));
            for (size_t word = 0; word < GM_COUNT(seeded.word); word++)
                noise->bulk[word][substream * lanes + lane] = seeded.word[word];
        }
        noise->streams[lane] = stream;
    }
    for (struct gm_ahead *ahead = noise->aheads; ahead; ahead = ahead->sibling)
        ahead->next = ahead->end;
}

struct gm_frame *gm_frame_new(struct gm_machine *machine, struct gm_noise *noise, size_t lanes)
{
    struct gm_frame *frame = NEW_ALIGNED(machine->arena, struct gm_frame);
    for (size_t entry = 0; entry < GM_MAX_WIDTH; entry++) {
        frame->lane_of[entry] = (int64_t)(entry % lanes);
        frame->element_of[entry] = (int64_t)(entry / lanes);
    }
    frame->lanes = lanes;
    frame->kernels = machine->kernels;
    frame->noise = noise;
    frame->is_tuning = &machine->is_tuning;
    frame->variables = &machine->memory.items;
    return frame;
}

struct gm_machine *gm_machine_new(struct gm_ir *ir, size_t lanes, size_t threads)
{
    struct gm_arena *arena = gm_arena_new();
    struct gm_machine *machine = GM_NEW(arena, struct gm_machine, 1);
    *machine = (struct gm_machine){.ir = ir,
                                   .arena = arena,
                                   .kernels = chosen_kernels(),
                                   .lanes = lanes,
                                   .threads = threads ? threads : 1};
    for (size_t source = 0; source < GM_NOISE_SOURCES; source++)
        machine->noise[source] = gm_noise_new(machine);
    return machine;
}

void gm_machine_free(struct gm_machine *machine)
{
    if (!machine)
        return;
    gm_pool_free(machine->pool);
    for (size_t i = 0; i < machine->workspaces.count; i++)
        machine->workspaces.items[i]->release(machine->workspaces.items[i]);
    gm_arena_free(machine->arena);
}

struct gm_ir *gm_machine_ir(const struct gm_machine *machine)
{
    return machine->ir;
}

size_t gm_machine_lanes(const struct gm_machine *machine)
{
    return machine->lanes;
}

void gm_machine_seed(struct gm_machine *machine, const uint64_t *keys)
{
    for (size_t source = 0; source < GM_NOISE_SOURCES; source++) {
        uint64_t own[GM_MAX_LANES];
        for (size_t lane = 0; lane < machine->lanes; lane++)
            own[lane] = gm_key(keys[lane], source);
        gm_noise_seed(machine->noise[source], machine->lanes, own);
    }
}

void gm_machine_tune(struct gm_machine *machine, bool is_tuning)
{
    machine->is_tuning = is_tuning;
}

bool gm_machine_is_tuning(const struct gm_machine *machine)
{
    return machine->is_tuning;
}

double *gm_machine_vector(struct gm_machine *machine)
{
    enum { BATCH = 32 };
    if (!machine->spare_vectors) {
        machine->spare_vectors = BATCH;
        machine->next_vector = gm_arena_doubles(machine->arena, (size_t)BATCH * GM_MAX_WIDTH);
    }
    machine->spare_vectors--;
    machine->next_vector += GM_MAX_WIDTH;
    return machine->next_vector - GM_MAX_WIDTH;
}

double *gm_machine_memory(struct gm_machine *machine, const struct gm_array *variable)
{
    while (machine->memory.count <= variable->id)
        GM_PUSH(machine->arena, &machine->memory, NULL);
    double **memory = &machine->memory.items[variable->id];
    if (*memory)
        return *memory;
    const size_t entries = variable->size * machine->lanes;
    *memory =
        variable->rank ? gm_arena_doubles(machine->arena, entries) : gm_machine_vector(machine);
    for (size_t entry = 0; variable->kind == GM_DATA && entry < entries; entry++)
        (*memory)[entry] = variable->values[entry / machine->lanes];
    /* Optimised code trusts the bounds, also of an element that the model does not read. */
    const double start = variable->is_int ? fmin(fmax(0, variable->lo), variable->hi) : 0;
    if (variable->kind != GM_DATA && start != 0)
        for (size_t entry = 0; entry < (variable->rank ? entries : GM_MAX_WIDTH); entry++)
            (*memory)[entry] = start;
    return *memory;
}

const double *gm_machine_values(struct gm_machine *machine, const struct gm_array *variable)
{
    return gm_machine_memory(machine, variable);
}

double *const *gm_machine_variables(const struct gm_machine *machine)
{
    return machine->memory.items;
}

double gm_machine_get(struct gm_machine *machine, const struct gm_array *variable, size_t lane,
                      size_t element)
{
    return gm_machine_memory(machine, variable)[element * machine->lanes + lane];
}

void gm_machine_set(struct gm_machine *machine, const struct gm_array *variable, size_t lane,
                    size_t element, double value)
{
    double *memory = gm_machine_memory(machine, variable);
    memory[element * machine->lanes + lane] = value;
    for (size_t entry = lane; !variable->rank && entry < GM_MAX_WIDTH; entry += machine->lanes)
        memory[entry] = value;
}

void gm_machine_read(struct gm_machine *machine, const struct gm_array *variable, size_t lane,
                     double *values)
{
    const double *memory = gm_machine_memory(machine, variable);
    for (size_t element = 0; element < variable->size; element++)
        values[element] = memory[element * machine->lanes + lane];
}

void gm_machine_write(struct gm_machine *machine, const struct gm_array *variable, size_t lane,
                      const double *values)
{
    double *memory = gm_machine_memory(machine, variable);
    for (size_t element = 0; element < variable->size; element++)
        memory[element * machine->lanes + lane] = values[element];
    if (!variable->rank)
        gm_machine_set(machine, variable, lane, 0, values[0]);
}

const struct gm_instr *gm_fail(const struct gm_instr *store, struct gm_frame *frame, size_t entry)
{
    const struct gm_store_site *site = store->site;
    const size_t lane = entry % frame->lanes;
    size_t point = entry / frame->lanes * site->strip_stride;
    for (int d = 0; d < site->depth; d++)
        point += (size_t)*site->counter[d] * site->stride[d];
    frame->has_failed = true;
    frame->fault = (struct gm_fault){.step = site->step,
                                     .update = site->update,
                                     .point = site->points ? site->points[point] : point,
                                     .lane = lane,
                                     .value = gm_entry(&store->in[0], entry, frame->lanes),
                                     .slice = frame->slice_failures[lane]};
    return NULL;
}

const struct gm_fault *gm_run(struct gm_code *code, size_t times)
{
    struct gm_frame *frame = code->frame;
    frame->has_failed = false;
    for (frame->runs_left = times; frame->runs_left && !frame->has_failed;)
        frame->kernels->run(code->block, frame);
    if (!frame->has_failed)
        return NULL;
    frame->fault.repeat = times - frame->runs_left;
    return &frame->fault;
}

const struct gm_fault *gm_run_at(struct gm_code *code, size_t point)
{
    for (int d = code->pinned.count - 1; d > 0; d--) {
        const size_t count = gm_index_count(code->pinned.index[d]);
        *code->counter[d] = (ptrdiff_t)(point % count);
        point /= count;
    }
    if (code->pinned.count)
        *code->counter[0] = (ptrdiff_t)point;
    return gm_run(code, 1);
}
