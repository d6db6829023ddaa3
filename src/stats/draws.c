#include "stats/draws.h"

#include "base/number.h"

#include <glib.h>
#include <math.h>

/* Draws are transposed so many at a time, which keeps the rows being read in the cache. */
enum { TILE = 64 };

/* The sums of x - shift and of its square, over one chain. */
struct sums {
    double shift, first, second;
};

struct gm_draws {
    struct gm_listener listener;
    struct gm_arena *arena;
    struct gm_layout layout;
    size_t stride, pitch;
    size_t *lengths;   /* by chain */
    double *values;    /* by element, chain and kept draw */
    struct sums *sums; /* by chain and element; NULL if every draw is kept */
};

struct gm_extent gm_common_extent(const size_t *lengths, size_t chains)
{
    const size_t enough = MAX(gm_divide_up(lengths[0], 10), 1);
    struct gm_extent extent = {0, lengths[0]};
    for (; extent.chains < chains && lengths[extent.chains] >= enough; extent.chains++)
        extent.draws = MIN(extent.draws, lengths[extent.chains]);
    return extent;
}

/* Returns 0 if no thinning is enough. */
static size_t choose_stride(const struct gm_layout *layout, size_t budget)
{
    const size_t share = budget / layout->element_count / layout->chains;
    const size_t longest = MAX(GM_STORE_NUMBERS_OF_ELEMENT / layout->chains, 1);
    const size_t for_sums = sizeof(struct sums) / sizeof(double);
    if (layout->draws <= MIN(share, longest))
        return 1;
    return share > for_sums ? gm_divide_up(layout->draws, MIN(share - for_sums, longest)) : 0;
}

struct gm_draws *gm_draws_new(const struct gm_layout *layout, size_t budget, struct gm_diag *diag)
{
    const size_t stride = choose_stride(layout, budget);
    if (!stride) {
        gm_error(diag, GM_NOWHERE, "%zu chains of %zu elements are too many to summarise",
                 layout->chains, layout->element_count);
        gm_help(diag, "run fewer --chains, --monitor fewer elements, or pass --summary none");
        return NULL;
    }
    struct gm_arena *arena = gm_arena_new();
    struct gm_draws *draws = GM_NEW(arena, struct gm_draws, 1);
    const size_t series = layout->chains * layout->element_count;
    draws->arena = arena;
    draws->layout = *layout;
    draws->stride = stride;
    draws->pitch = gm_divide_up(layout->draws, stride);
    draws->lengths = GM_NEW(arena, size_t, layout->chains);
    draws->values = gm_arena_pages(arena, series * draws->pitch, sizeof(double));
    draws->sums = stride > 1 ? GM_NEW(arena, struct sums, series) : NULL;
    return draws;
}

void gm_draws_free(struct gm_draws *draws)
{
    if (draws)
        gm_arena_free(draws->arena);
}

static struct sums shifted(struct sums sums, size_t count, double shift)
{
    const double step = shift - sums.shift;
    const double first = sums.first - (double)count * step;
    return (struct sums){shift, first, sums.second - step * (sums.first + first)};
}

/* The shift moves to the mean whenever the count reaches a power of two. So nothing cancels, even
 * after a distant start, and the result does not depend on where the blocks were cut. */
static void add_to_sums(struct sums *kept, size_t before, const double *values, size_t step,
                        size_t count)
{
    struct sums sums = before ? *kept : (struct sums){.shift = values[0]};
    for (size_t i = 0; i < count; i++) {
        const double deviation = values[i * step] - sums.shift;
        const size_t seen = before + i + 1;
        sums.first += deviation;
        sums.second += deviation * deviation;
        if (G_UNLIKELY((seen & (seen - 1)) == 0))
            sums = shifted(sums, seen, sums.shift + sums.first / (double)seen);
    }
    *kept = sums;
}

static void add_tile(struct gm_draws *draws, struct gm_block tile)
{
    const size_t width = draws->layout.element_count, stride = draws->stride;
    const size_t before = draws->lengths[tile.chain];
    const size_t from = gm_divide_up(before, stride),
                 to = gm_divide_up(before + tile.count, stride);
    for (size_t element = 0; element < width; element++) {
        double *kept = draws->values + (element * draws->layout.chains + tile.chain) * draws->pitch;
        for (size_t i = from; i < to; i++)
            kept[i] = tile.values[(i * stride - before) * width + element];
        if (draws->sums)
            add_to_sums(&draws->sums[tile.chain * width + element], before, tile.values + element,
                        width, tile.count);
    }
    draws->lengths[tile.chain] += tile.count;
}

void gm_draws_add(struct gm_draws *draws, struct gm_block block)
{
    const size_t width = draws->layout.element_count;
    const size_t tile = MAX(TILE, TILE * TILE / width);
    for (size_t done = 0; done < block.count; done += tile)
        add_tile(draws, (struct gm_block){block.chain, MIN(tile, block.count - done),
                                          block.values + done * width});
}

static bool take(struct gm_listener *self, struct gm_block block)
{
    gm_draws_add((struct gm_draws *)self, block);
    return true;
}

struct gm_listener *gm_draws_listener(struct gm_draws *draws)
{
    draws->listener.take = take;
    return &draws->listener;
}

struct gm_kept gm_draws_kept(const struct gm_draws *draws)
{
    const struct gm_extent drawn = gm_common_extent(draws->lengths, draws->layout.chains);
    return (struct gm_kept){&draws->layout, drawn, draws->stride,
                            gm_divide_up(drawn.draws, draws->stride), draws->pitch};
}

bool gm_draws_thin(struct gm_draws *draws, size_t budget)
{
    enum { LEAST_LENGTH = 8 };
    const struct gm_kept kept = gm_draws_kept(draws);
    const size_t width = draws->layout.element_count, chains = draws->layout.chains;
    const size_t factor = MIN(gm_divide_up(kept.drawn.chains * kept.length * width, budget),
                              kept.length / LEAST_LENGTH);
    if (factor < 2)
        return false;
    const bool has_sums = draws->sums;
    if (!has_sums) {
        draws->sums = GM_NEW(draws->arena, struct sums, (chains * width));
        for (size_t chain = 0; chain < chains; chain++)
            draws->lengths[chain] = chain < kept.drawn.chains ? kept.length : 0;
    }
    for (size_t element = 0; element < width; element++)
        for (size_t chain = 0; chain < kept.drawn.chains; chain++) {
            double *values = draws->values + (element * chains + chain) * draws->pitch;
            if (!has_sums)
                add_to_sums(&draws->sums[chain * width + element], 0, values, 1, kept.length);
            for (size_t i = 0; i * factor < kept.length; i++)
                values[i] = values[i * factor];
        }
    draws->stride *= factor;
    return true;
}

const double *gm_draws_of(const struct gm_draws *draws, size_t element)
{
    return draws->values + element * draws->layout.chains * draws->pitch;
}

struct gm_moments gm_draws_moments(const struct gm_draws *draws, size_t element)
{
    struct sums all = draws->sums[element];
    size_t count = draws->lengths[0];
    for (size_t chain = 1; chain < draws->layout.chains; chain++) {
        const size_t length = draws->lengths[chain];
        const struct sums one =
            shifted(draws->sums[chain * draws->layout.element_count + element], length, all.shift);
        all.first += one.first;
        all.second += one.second;
        count += length;
    }
    const double offset = all.first / (double)count;
    return (struct gm_moments){all.shift + offset,
                               sqrt((all.second - offset * all.first) / ((double)count - 1))};
}
