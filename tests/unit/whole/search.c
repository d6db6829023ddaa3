/* The program of `make whole-models`: tries seeds until they or the time run out. */
#include "seeds.h"

#include <glib.h>
#include <gsl/gsl_errno.h>
#include <inttypes.h>
#include <stdlib.h>

static bool parse_seeds(const char *text, guint64 *first, guint64 *count)
{
    g_auto(GStrv) parts = g_strsplit(text, ":", 2);
    *count = G_MAXINT64;
    return parts[0] && g_ascii_string_to_unsigned(parts[0], 10, 0, G_MAXINT64, first, NULL) &&
           (!parts[1] || g_ascii_string_to_unsigned(parts[1], 10, 1, G_MAXINT64, count, NULL));
}

int main(int argc, char **argv)
{
    guint64 first, count, seconds = G_MAXINT32;
    if (argc < 2 || argc > 3 || !parse_seeds(argv[1], &first, &count) ||
        (argc == 3 && !g_ascii_string_to_unsigned(argv[2], 10, 1, G_MAXINT32, &seconds, NULL))) {
        fprintf(stderr, "usage: %s FIRST_SEED[:COUNT] [SECONDS]\n", argv[0]);
        return 2;
    }
    gsl_set_error_handler_off();
    const int64_t end = g_get_monotonic_time() + (int64_t)seconds * G_USEC_PER_SEC;
    size_t seen[OUTCOMES] = {0};
    uint64_t seed = first;
    do
        seen[try_seed(seed++, stdout)]++;
    while (seed - first < count && g_get_monotonic_time() < end);

    bool has_found = false;
    printf("Seeds %" PRIu64 " to %" PRIu64 ":\n", (uint64_t)first, seed - 1);
    for (enum outcome outcome = 0; outcome < OUTCOMES; outcome++)
        if (seen[outcome]) {
            printf("%9zu  %s\n", seen[outcome], outcome_text(outcome));
            has_found |= is_finding(outcome);
        }
    return has_found ? EXIT_FAILURE : EXIT_SUCCESS;
}
