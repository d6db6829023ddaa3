/* What writing draws costs in a plain loop: plain_output text|bytes COUNT FILE prints the seconds.
 */
#include <fcntl.h>
#include <glib.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { BLOCK = 1 << 13 };

static bool write_text(const double *block, size_t count, const char *path)
{
    FILE *out = fopen(path, "w");
    for (size_t i = 0; out && i < count; i++)
        fprintf(out, "%.17g%c", block[i % BLOCK], i % 2 ? '\n' : ',');
    return out && !fclose(out);
}

static bool write_bytes(const double *block, size_t count, const char *path)
{
    const int out = creat(path, 0666);
    for (size_t done = 0; done < count; done += BLOCK)
        if (write(out, block, MIN(BLOCK, count - done) * sizeof *block) < 0)
            return false;
    return !close(out);
}

int main(int argc, char **argv)
{
    static double block[BLOCK];
    if (argc != 4)
        return 2;
    for (size_t i = 0; i < BLOCK; i++)
        block[i] = g_random_double_range(-2, 2);
    const size_t count = g_ascii_strtoull(argv[2], NULL, 10);
    const int64_t began_at = g_get_monotonic_time();
    if (!(strcmp(argv[1], "text") ? write_bytes : write_text)(block, count, argv[3])) {
        perror(argv[3]);
        return 1;
    }
    printf("%f\n", (double)(g_get_monotonic_time() - began_at) / G_USEC_PER_SEC);
    return 0;
}
