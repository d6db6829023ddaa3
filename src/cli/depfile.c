#include "cli/depfile.h"

#include <glib.h>
#include <string.h>

enum role { TARGET, PREREQUISITE };

static void write_path(FILE *out, const char *path, enum role role)
{
    const char *special = role == TARGET ? " #:*?[%" : " #:*?[|";
    for (const char *at = path; *at; at++) {
        /* Backslashes are doubled where they would escape what follows them. */
        const char next = at[strspn(at, "\\")];
        if (next && strchr(special, next))
            fputc('\\', out);
        if (*at == '$')
            fputs("$$", out);
        else if (*at == '=') /* A bare one would make the line an assignment. */
            fputs("$(strip =)", out);
        else
            fputc(*at, out);
    }
}

static bool can_spell(const struct gm_texts *paths, struct gm_diag *diag)
{
    for (size_t i = 0; i < paths->count; i++) {
        const char *path = paths->items[i];
        if (strpbrk(path, "\n\r\t;") || g_str_has_suffix(path, "\\") ||
            g_str_has_suffix(path, ")")) {
            gm_error(diag, GM_NOWHERE, "--depfile cannot name '%s' in a way that Make reads", path);
            gm_help(diag, "rename it to have no tab, line break or ';', and no '\\' or ')' last");
            return false;
        }
    }
    return true;
}

bool gm_write_make_rule(FILE *out, const struct gm_texts *targets,
                        const struct gm_texts *prerequisites, struct gm_diag *diag)
{
    if (!can_spell(targets, diag) || !can_spell(prerequisites, diag))
        return false;
    for (size_t i = 0; i < targets->count; i++) {
        fputs(i ? " " : "", out);
        write_path(out, targets->items[i], TARGET);
    }
    fputc(':', out);
    for (size_t i = 0; i < prerequisites->count; i++) {
        fputc(' ', out);
        write_path(out, prerequisites->items[i], PREREQUISITE);
    }
    fputc('\n', out);
    for (size_t i = 0; i < prerequisites->count; i++) {
        write_path(out, prerequisites->items[i], TARGET);
        fputs(":\n", out);
    }
    return true;
}
