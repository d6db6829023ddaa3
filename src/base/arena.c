#include "base/arena.h"

#include <malloc.h>
#include <stdalign.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    FIRST_BLOCK = 1 << 12,
    LARGEST_SHARED_BLOCK = 1 << 18,
    CACHE_LINE = 64,
    HUGE_PAGE = 1 << 21,
    WORTH_A_HUGE_PAGE = 1 << 20
};

struct block {
    struct block *next;
    alignas(max_align_t) unsigned char room[];
};

struct gm_arena {
    struct block *blocks;
    unsigned char *unused;
    size_t left, block_size;
};

static _Noreturn void out_of_memory(void)
{
    fputs("gmrun: error: out of memory\n"
          "  help: make the arrays smaller, monitor less, run fewer chains, or raise ulimit -v\n",
          stderr);
    exit(EXIT_FAILURE);
}

/* Huge pages save most page faults, and the look-ups of reads. */
static void advise_huge_pages(unsigned char *room, size_t bytes)
{
    const size_t skipped = -(uintptr_t)room % HUGE_PAGE;
    if (bytes >= skipped + HUGE_PAGE)
        madvise(room + skipped, (bytes - skipped) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
}

void gm_prepare_heap(void)
{
#if defined(M_TOP_PAD) && !defined(GM_SANITIZED)
    enum { HEAP = 5 * HUGE_PAGE };
    mallopt(M_TOP_PAD, HEAP);
    mallopt(M_TRIM_THRESHOLD, 2 * HEAP);
    mallopt(M_MMAP_THRESHOLD, HUGE_PAGE);
    /* This grows the heap. What lies before its first huge page is then set aside, untouched. */
    static unsigned char *volatile unused;
    unused = malloc(LARGEST_SHARED_BLOCK);
    if (unused) {
        advise_huge_pages(unused, HEAP);
        unused = realloc(unused, -(uintptr_t)unused % HUGE_PAGE + 1);
    }
    /* With such room in another thread's heap, calloc() would clear what a mapping has for free. */
    mallopt(M_TOP_PAD, LARGEST_SHARED_BLOCK);
#endif
}

struct gm_arena *gm_arena_new(void)
{
    struct gm_arena *arena = calloc(1, sizeof *arena);
    if (!arena)
        out_of_memory();
    arena->block_size = FIRST_BLOCK;
    return arena;
}

void gm_arena_free(struct gm_arena *arena)
{
    if (!arena)
        return;
    for (struct block *block = arena->blocks, *next; block; block = next) {
        next = block->next;
        free(block);
    }
    free(arena);
}

static unsigned char *add_block(struct gm_arena *arena, size_t bytes)
{
    struct block *block = calloc(1, sizeof *block + bytes);
    if (!block)
        out_of_memory();
    advise_huge_pages(block->room, bytes);
    block->next = arena->blocks;
    arena->blocks = block;
    return block->room;
}

void *gm_arena_alloc(struct gm_arena *arena, size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2)
        out_of_memory();
    bytes = (bytes + alignof(max_align_t) - (bytes > 0)) & ~(alignof(max_align_t) - 1);
    if (bytes > arena->left) {
        if (bytes > arena->block_size / 2)
            return add_block(arena, bytes);
        if (arena->block_size < LARGEST_SHARED_BLOCK)
            arena->block_size *= 2;
        arena->unused = add_block(arena, arena->block_size);
        arena->left = arena->block_size;
    }
    unsigned char *room = arena->unused;
    arena->unused += bytes;
    arena->left -= bytes;
    return room;
}

void gm_arena_give_back(struct gm_arena *arena, const void *room, size_t bytes)
{
    if (bytes <= LARGEST_SHARED_BLOCK)
        return;
    struct block **link = &arena->blocks;
    while ((*link)->room != room)
        link = &(*link)->next;
    struct block *block = *link;
    *link = block->next;
    free(block);
}

void *gm_arena_copy(struct gm_arena *arena, const void *from, size_t count, size_t size)
{
    void *copy = gm_arena_alloc(arena, count, size);
    return count ? memcpy(copy, from, count * size) : copy;
}

double *gm_arena_doubles(struct gm_arena *arena, size_t count)
{
    if (count > SIZE_MAX / 2)
        out_of_memory();
    double *room = GM_NEW(arena, double, count + GM_SLACK + CACHE_LINE / sizeof(double));
    return room + (-(uintptr_t)room % CACHE_LINE) / sizeof(double);
}

void *gm_arena_pages(struct gm_arena *arena, size_t count, size_t size)
{
    if (count * size < WORTH_A_HUGE_PAGE)
        return gm_arena_alloc(arena, count, size);
    const size_t pages = (count * size + HUGE_PAGE - 1) / HUGE_PAGE;
    unsigned char *room = gm_arena_alloc(arena, pages + 1, HUGE_PAGE);
    room += -(uintptr_t)room % HUGE_PAGE;
    /* The first fault comes now, and not in the middle of a run that is being timed. */
    *(volatile unsigned char *)room = 0;
    return room;
}

void *gm_arena_grow(struct gm_arena *arena, const void *items, size_t *capacity, size_t size)
{
    const size_t count = *capacity;
    *capacity = count ? 2 * count : size < CACHE_LINE ? 4 : 1;
    void *grown = gm_arena_alloc(arena, *capacity, size);
    return count ? memcpy(grown, items, count * size) : grown;
}

char *gm_arena_text(struct gm_arena *arena, const char *text, size_t length)
{
    return memcpy(GM_NEW(arena, char, length + 1), text, length);
}

char *gm_vformat(struct gm_arena *arena, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    const size_t size = (size_t)vsnprintf(NULL, 0, format, again) + 1;
    va_end(again);
    char *text = GM_NEW(arena, char, size);
    vsnprintf(text, size, format, arguments);
    return text;
}

char *gm_format(struct gm_arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = gm_vformat(arena, format, arguments);
    va_end(arguments);
    return text;
}
