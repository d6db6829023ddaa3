/* --derive: prints the model with all that gmrun has added to it, as a file that runs the same. */
#include "run/run.h"

#include "bugs/bugs.h"
#include "run/choice.h"
#include "syntax/spelling.h"

#include <glib.h>
#include <string.h>

/* The new file may be saved anywhere, so a path from another folder is made absolute. */
static void put_path(FILE *out, const struct gm_source *source, const char *path)
{
    g_autofree char *folder = g_path_get_dirname(source->name);
    g_autofree char *base = g_canonicalize_filename(folder, NULL),
                    *whole = g_canonicalize_filename(path, base);
    fprintf(out, "\"%s\"", strcmp(folder, ".") ? whole : path);
}

/* The file as it was written, but without its schedules, which must follow the new one. */
static void put_written(FILE *out, const struct gm_model *model)
{
    const struct gm_source *source = model->source;
    size_t done = 0;
    for (size_t i = 0; i < model->statements.count; i++) {
        const struct gm_statement *s = model->statements.items[i];
        if (s->kind != GM_STATEMENT_LOAD && s->kind != GM_STATEMENT_SCHEDULE)
            continue;
        fwrite(source->text + done, 1, s->span.begin - done, out);
        done = s->span.end;
        if (s->kind == GM_STATEMENT_LOAD)
            put_path(out, source, s->path);
        else
            done += source->text[done] == '\n';
    }
    fwrite(source->text + done, 1, source->length - done, out);
    fputs(source->length && source->text[source->length - 1] == '\n' ? "" : "\n", out);
}

static void put_translated(FILE *out, const struct gm_model *model)
{
    for (size_t i = 0; i < model->statements.count; i++) {
        const struct gm_statement *s = model->statements.items[i];
        const bool starts_group = i && s->kind != model->statements.items[i - 1]->kind;
        fprintf(out, "%s%s\n", starts_group ? "\n" : "",
                gm_statement_spelling(model->ir->arena, s));
    }
}

static void put_derived(FILE *out, const struct gm_model *model, struct gm_arena *arena)
{
    fputs(model->derived.count ? "\n# Derived from the joint.\n" : "", out);
    bool follows_let = false;
    for (size_t i = 0; i < model->derived.count; i++) {
        const struct gm_statement *s = model->derived.items[i];
        const char *text = gm_statement_spelling(arena, s);
        const bool is_let = s->kind != GM_STATEMENT_CONDITIONAL;
        fprintf(out, "%s%s\n", i && !follows_let && (is_let || strchr(text, '\n')) ? "\n" : "",
                text);
        follows_let = is_let;
    }
    for (size_t i = 0; i < model->forward.count; i++)
        fprintf(out, "%s%s%s", i ? ", " : "\n# Drawn forwards, wherever no data lie below: ",
                model->forward.items[i], i + 1 < model->forward.count ? "" : ".\n");
}

static void put_comment(FILE *out, const char *text)
{
    g_auto(GStrv) clauses = g_strsplit(text, "; ", -1);
    for (char **clause = clauses; *clause; clause++)
        fprintf(out, "# %s%s\n", *clause, clause[1] ? ";" : "");
}

static void put_schedule(FILE *out, const struct gm_statement *statement)
{
    fprintf(out, "%.*s\n", (int)(statement->span.end - statement->span.begin),
            statement->span.source->text + statement->span.begin);
}

/* The first is the default, so the one that was chosen comes first. */
static void put_schedules(FILE *out, const struct gm_model *model, const struct gm_schedule *chosen,
                          struct gm_arena *arena)
{
    const struct gm_statement *own = NULL;
    const char *name = strcmp(chosen->name, "auto") ? "chosen" : "auto";
    for (size_t i = 0; i < model->statements.count; i++) {
        const struct gm_statement *s = model->statements.items[i];
        own = s->kind == GM_STATEMENT_SCHEDULE && !strcmp(s->subject->name, chosen->name) ? s : own;
        if (s->kind == GM_STATEMENT_SCHEDULE && g_str_has_prefix(s->subject->name, name))
            name = gm_format(arena, "%s2", s->subject->name);
    }
    fputs("\n", out);
    if (chosen->reason && *chosen->text)
        put_comment(out, gm_format(arena, "Here %s.", chosen->reason));
    if (own)
        put_schedule(out, own);
    else if (*chosen->text)
        fprintf(out, "schedule %s { %s }\n", name, chosen->text);
    for (size_t i = 0; i < model->statements.count; i++)
        if (model->statements.items[i]->kind == GM_STATEMENT_SCHEDULE &&
            model->statements.items[i] != own)
            put_schedule(out, model->statements.items[i]);
}

bool gm_mode_derive(struct gm_run *run)
{
    const struct gm_sweep_plan *plan =
        gm_choose_plan(run->model, &run->settings.schedule, run->diag);
    const struct gm_schedule *schedule = plan ? plan->schedule : NULL;
    if (!schedule || run->model->ir->has_refused)
        return false;
    (gm_is_bugs(run->model->source) ? put_translated : put_written)(run->streams.results,
                                                                    run->model);
    put_derived(run->streams.results, run->model, run->arena);
    put_schedules(run->streams.results, run->model, schedule, run->arena);
    return true;
}
