#include "draws/reading.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { LONGEST_QUOTE = 40 };

bool gm_lines_open(struct gm_lines *lines, const char *path, struct gm_diag *diag)
{
    *lines = (struct gm_lines){.path = path, .diag = diag, .arena = gm_arena_new()};
    struct stat status = {0};
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return gm_lines_fail(lines, "saved draws must be in an ordinary file");
    lines->size = (size_t)status.st_size;
    lines->stream = fopen(path, "re");
    if (!lines->stream)
        gm_error(diag, GM_NOWHERE, "cannot read %s: %s", path, g_strerror(errno));
    return lines->stream != NULL;
}

bool gm_lines_open_saved(struct gm_lines *lines, const struct gm_saved_file *file,
                         struct gm_diag *diag)
{
    const bool is_open = gm_lines_open(lines, file->source, diag);
    lines->path = file->path;
    return is_open;
}

void gm_lines_close(struct gm_lines *lines)
{
    if (lines->stream)
        fclose(lines->stream);
    free(lines->text);
    gm_arena_free(lines->arena);
}

bool gm_lines_next(struct gm_lines *lines)
{
    const ssize_t length = getline(&lines->text, &lines->room, lines->stream);
    if (length < 0)
        return false;
    lines->length = (size_t)length;
    lines->number++;
    return true;
}

bool gm_lines_fail(const struct gm_lines *lines, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *why = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (lines->number)
        gm_error(lines->diag, GM_NOWHERE, "%s:%zu: %s", lines->path, lines->number, why);
    else
        gm_error(lines->diag, GM_NOWHERE, "%s: %s", lines->path, why);
    return false;
}

bool gm_lines_number(const struct gm_lines *lines, const char *text, double *number)
{
    char *end;
    *number = strtod(text, &end);
    if (end > text && !*end)
        return true;
    *number = NAN;
    if (!*text || !strcmp(text, "NA"))
        return true;
    g_autofree char *start = g_strndup(text, LONGEST_QUOTE);
    g_autofree char *shown = g_strescape(start, NULL);
    return gm_lines_fail(lines, "expected a number, found \"%s\"", shown);
}

size_t gm_block_draws(const struct gm_saved_file *file, size_t numbers)
{
    return MAX(numbers / file->elements.count, 1);
}
