/* Each value gets a short key that keeps the order, and two radix passes sort the keys; a long
 * list is first dealt into parts that fit the cache. The few values that share a key are then
 * sorted among themselves. */
#include "stats/sort.h"

#include "base/number.h"

#include <glib.h>
#include <math.h>
#include <string.h>

enum { LARGEST_DIGIT = 12, SPARE_KEY_BITS = 6, SHORT_RUN = 24, CACHED_BITS = 16, PART_BITS = 13 };

/* A key has `part` bits that choose a part, and then two digits. */
struct key_bits {
    unsigned part, digit, all;
};

static struct key_bits key_bits_for(size_t count)
{
    const unsigned bits = g_bit_storage(count);
    const unsigned part = bits > CACHED_BITS ? MIN(bits - PART_BITS, LARGEST_DIGIT) : 0;
    const unsigned digit = ((part ? PART_BITS + 1 : bits) + SPARE_KEY_BITS) / 2;
    return (struct key_bits){part, digit, part + 2 * digit};
}

static void sort_by_digits(struct gm_sort_item *items, struct gm_sort_item *spare, size_t count,
                           unsigned bits)
{
    const uint32_t digits = UINT32_C(1) << bits, mask = digits - 1;
    uint32_t starts[2 << LARGEST_DIGIT];
    uint32_t *low = memset(starts, 0, sizeof *starts * 2 * digits), *high = low + digits;
    for (size_t i = 0; i < count; i++) {
        low[items[i].key & mask]++;
        high[items[i].key >> bits & mask]++;
    }
    for (uint32_t digit = 0, low_total = 0, high_total = 0; digit < digits; digit++) {
        low_total += low[digit];
        high_total += high[digit];
        low[digit] = low_total - low[digit];
        high[digit] = high_total - high[digit];
    }
    for (size_t i = 0; i < count; i++) {
        const struct gm_sort_item item = items[i];
        spare[low[item.key & mask]++] = item;
    }
    for (size_t i = 0; i < count; i++) {
        const struct gm_sort_item item = spare[i];
        items[high[item.key >> bits & mask]++] = item;
    }
}

static void sort_by_keys(struct gm_sort_item *items, struct gm_sort_item *spare, size_t count)
{
    const struct key_bits bits = key_bits_for(count);
    if (!bits.part) {
        sort_by_digits(items, spare, count, bits.digit);
        return;
    }
    const size_t parts = (size_t)1 << bits.part;
    uint32_t next[(1 << LARGEST_DIGIT) + 1] = {0};
    for (size_t i = 0; i < count; i++)
        next[(items[i].key >> 2 * bits.digit) + 1]++;
    for (size_t part = 0; part < parts; part++)
        next[part + 1] += next[part];
    for (size_t i = 0; i < count; i++)
        spare[next[items[i].key >> 2 * bits.digit]++] = items[i];
    for (size_t part = 0, first = 0; part < parts; first = next[part++]) {
        sort_by_digits(spare + first, items + first, next[part] - first, bits.digit);
        memcpy(items + first, spare + first, (next[part] - first) * sizeof *items);
    }
}

static void sort_by_insertion(struct gm_sort_item *items, size_t count, const double *values)
{
    for (size_t i = 1; i < count; i++) {
        const struct gm_sort_item item = items[i];
        size_t place = i;
        for (; place > 0 && values[items[place - 1].index] > values[item.index]; place--)
            items[place] = items[place - 1];
        items[place] = item;
    }
}

/* The bits of a double, changed so that they are in its order. */
static uint64_t ordered_bits(double value)
{
    const uint64_t bits = (union gm_bits){.value = value}.bits;
    return bits >> 63 ? ~bits : bits | UINT64_C(1) << 63;
}

static void sort_by_bits(struct gm_sort_item *items, struct gm_sort_item *spare, size_t count,
                         const double *values);

static void sort_keyed(struct gm_sort_item *items, struct gm_sort_item *spare, size_t count,
                       const double *values)
{
    sort_by_keys(items, spare, count);
    for (size_t next = 1; next < count; next++) {
        if (G_LIKELY(items[next].key != items[next - 1].key))
            continue;
        const size_t first = next - 1;
        while (next < count && items[next].key == items[first].key)
            next++;
        if (next - first <= SHORT_RUN)
            sort_by_insertion(items + first, next - first, values);
        else
            sort_by_bits(items + first, spare, next - first, values);
    }
}

/* Every level settles ten or more of the 64 bits, however the values are spread. */
static void sort_by_bits(struct gm_sort_item *items, struct gm_sort_item *spare, size_t count,
                         const double *values)
{
    uint64_t least = UINT64_MAX, greatest = 0;
    for (size_t i = 0; i < count; i++) {
        const uint64_t bits = ordered_bits(values[items[i].index]);
        least = MIN(least, bits);
        greatest = MAX(greatest, bits);
    }
    if (least >= greatest)
        return;
    const int shift = MAX(64 - __builtin_clzll(greatest - least) - (int)key_bits_for(count).all, 0);
    for (size_t i = 0; i < count; i++)
        items[i].key = (uint32_t)((ordered_bits(values[items[i].index]) - least) >> shift);
    sort_keyed(items, spare, count, values);
}

void gm_sort(struct gm_sort_item *items, struct gm_sort_item *spare, size_t count,
             const double *values, struct gm_extremes range)
{
    /* Keys in proportion to the values spread most distributions better than their bits do. */
    const double scale =
        (ldexp(1, (int)key_bits_for(count).all) - 1) / (range.greatest - range.least);
    if (!isnormal(scale)) {
        sort_by_bits(items, spare, count, values);
        return;
    }
    for (size_t i = 0; i < count; i++)
        items[i].key = (uint32_t)((values[items[i].index] - range.least) * scale);
    sort_keyed(items, spare, count, values);
}
