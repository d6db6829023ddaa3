/* Memory that is freed all at once, and growing lists inside it. An arena serves one thread. */
#ifndef GM_BASE_ARENA_H
#define GM_BASE_ARENA_H

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#define GM_PRINTF(text, first) __attribute__((format(printf, text, first)))
#define GM_COUNT(array) (sizeof(array) / sizeof *(array))

struct gm_arena;

/* For a program to call first. It spares a short run most of its page faults, which are a quarter
 * of its time. */
void gm_prepare_heap(void);

struct gm_arena *gm_arena_new(void);
void gm_arena_free(struct gm_arena *arena);

/* Zeroed room for `count` objects, aligned for any type, valid until gm_arena_free().
 * Never NULL: size overflow or exhausted memory ends the run with a message. */
void *gm_arena_alloc(struct gm_arena *arena, size_t count, size_t size);
#define GM_NEW(arena, type, count) ((type *)gm_arena_alloc((arena), (count), sizeof(type)))

/* Says that the `bytes` of one allocation are of no more use. Only a large one is freed early. */
void gm_arena_give_back(struct gm_arena *arena, const void *room, size_t bytes);

void *gm_arena_copy(struct gm_arena *arena, const void *from, size_t count, size_t size);
#define GM_COPY(arena, type, from, count)                                                          \
    ((type *)gm_arena_copy((arena), (from), (count), sizeof(type)))

/* Zeroed doubles on a cache line of their own, followed by GM_SLACK more, so that vector code may
 * read past the end. */
enum { GM_SLACK = 128 };
double *gm_arena_doubles(struct gm_arena *arena, size_t count);

/* As gm_arena_alloc(), but wholly on huge pages where the system grants them: in a short run, the
 * faults of ordinary pages would cost more than the arithmetic. */
void *gm_arena_pages(struct gm_arena *arena, size_t count, size_t size);

char *gm_arena_text(struct gm_arena *arena, const char *text, size_t length);
char *gm_format(struct gm_arena *arena, const char *format, ...) GM_PRINTF(2, 3);
char *gm_vformat(struct gm_arena *arena, const char *format, va_list arguments) GM_PRINTF(2, 0);

/* The body of a list type, such as `struct gm_texts` below. A list is empty when zeroed. */
#define GM_LIST(type)                                                                              \
    {                                                                                              \
        type *items; /* NOLINT(bugprone-macro-parentheses) */                                      \
        size_t count, capacity;                                                                    \
    }

struct gm_texts GM_LIST(const char *);
struct gm_numbers GM_LIST(uint32_t); /* of points, elements or nodes */

/* Appends to `*list`. The value is worked out after the list has grown, and must not grow it. */
#define GM_PUSH(arena, list, ...)                                                                  \
    do {                                                                                           \
        if ((list)->count == (list)->capacity)                                                     \
            (list)->items = gm_arena_grow((arena), (list)->items, &(list)->capacity,               \
                                          sizeof(__typeof__(*(list)->items)));                     \
        (list)->items[(list)->count] = (__VA_ARGS__);                                              \
        (list)->count++;                                                                           \
    } while (0)

/* Gives an empty list room for `wanted` items. Room that is never written takes no memory, whereas
 * a list that grows leaves its earlier copies in the arena. */
#define GM_RESERVE(arena, list, wanted)                                                            \
    do {                                                                                           \
        if ((list)->count == 0 && (list)->capacity < (wanted)) {                                   \
            (list)->capacity = (wanted);                                                           \
            (list)->items = GM_NEW((arena), __typeof__(*(list)->items), (list)->capacity);         \
        }                                                                                          \
    } while (0)

void *gm_arena_grow(struct gm_arena *arena, const void *items, size_t *capacity, size_t size);

#endif
