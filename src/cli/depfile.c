#include "cli/depfile.h"

#include <glib.h>
#include <string.h>

enum role { TARGET, PREREQUISITE };

/* Make takes these for directives where they begin a line or follow a colon. */
static bool is_keyword(const char *path)
{
    static const char *const keywords[] = {"define",   "else",     "endef",    "endif", "export",
                                           "ifdef",    "ifeq",     "ifndef",   "ifneq", "include",
                                           "-include", "sinclude", "load",     "-load", "override",
                                           "private",  "undefine", "unexport", "vpath", NULL};
    return g_strv_contains(keywords, path);
}

static void write_path(FILE *out, const char *path, enum role role)
{
    const char *special = role == TARGET ? " #:*?[%" : " #:*?[|";
    const bool is_pattern = strpbrk(path, "*?[");
    if (is_keyword(path))
        fputs("./", out);
    for (const char *at = path; *at; at++) {
        /* A name with a wildcard goes through glob(), which takes away one level of backslashes. */
        const char next = at[strspn(at, "\\")];
        const bool is_for_make = next && strchr(special, next) && !strchr("*?[", next);
        const bool is_for_glob = is_pattern && strchr("*?[\\", *at);
        if (is_for_glob)
            fputs(is_for_make ? "\\\\" : "\\", out);
        /* Make takes away another, of those that would escape what follows them. */
        if (is_for_make)
            fputc('\\', out);
        if (*at == '$')
            fputs("$$", out);
        else if (*at == '=') /* A bare one would make the line an assignment. */
            fputs("$(strip =)", out);
        else
            fputc(*at, out);
    }
    /* "&:" would group the targets. */
    if (role == TARGET && g_str_has_suffix(path, "&"))
        fputc(' ', out);
}

/* What Make has no spelling for, or NULL. It drops a leading "./" before it looks at a name. */
static const char *obstacle_in(const char *path, enum role role)
{
    while (g_str_has_prefix(path, "./"))
        path += 1 + strspn(path + 1, "/");
    if (strpbrk(path, "\n\r\t\v\f;"))
        return "with no tab, line break or ';'";
    if (*path && strchr("\\) ", path[strlen(path) - 1]))
        return "so that it does not end in a space, '\\' or ')'";
    if (role == TARGET && strchr(path, '%') && strpbrk(path, "*?["))
        return "so that it does not have both '%' and a wildcard";
    if (*path == '~')
        return "so that it does not start with '~'";
    if (*path == '.' && !path[1 + strspn(path + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_")])
        return "so that it does not look like a special target, such as .PHONY";
    return NULL;
}

static bool can_spell(const struct gm_texts *paths, enum role role, struct gm_diag *diag)
{
    for (size_t i = 0; i < paths->count; i++) {
        const char *obstacle = obstacle_in(paths->items[i], role);
        if (obstacle) {
            gm_error(diag, GM_NOWHERE, "--depfile cannot name '%s' in a way that Make reads",
                     paths->items[i]);
            gm_help(diag, "rename it %s", obstacle);
            return false;
        }
    }
    return true;
}

bool gm_write_make_rule(FILE *out, const struct gm_texts *targets,
                        const struct gm_texts *prerequisites, struct gm_diag *diag)
{
    if (!can_spell(targets, TARGET, diag) || !can_spell(prerequisites, PREREQUISITE, diag))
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
