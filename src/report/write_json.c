#include "report/write_json.h"

#include "draws/decimal.h"

#include <glib.h>
#include <math.h>
#include <string.h>
#include <yajl/yajl_parse.h>

static void write_out(void *out, const char *text, size_t length)
{
    fwrite(text, 1, length, out);
}

void gm_json_text(yajl_gen json, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    yajl_gen_string(json, (const unsigned char *)valid, strlen(valid));
}

static void put_number(yajl_gen json, double number)
{
    char text[GM_DECIMAL_ROOM];
    if (isfinite(number))
        yajl_gen_number(json, text, (size_t)(gm_put_double(text, number) - text));
    else
        yajl_gen_null(json);
}

static void put_count(yajl_gen json, const char *key, uint64_t count)
{
    char text[GM_DECIMAL_ROOM];
    gm_json_text(json, key);
    yajl_gen_number(json, text, (size_t)(gm_put_count(text, count) - text));
}

static bool is_json(const char *text)
{
    yajl_handle parser = yajl_alloc(NULL, NULL, NULL);
    const bool is_valid =
        yajl_parse(parser, (const unsigned char *)text, strlen(text)) == yajl_status_ok &&
        yajl_complete_parse(parser) == yajl_status_ok;
    yajl_free(parser);
    return is_valid;
}

static void put_typed(yajl_gen json, const char *typed)
{
    char *end;
    const double number = g_ascii_strtod(typed, &end);
    if (is_json(typed))
        yajl_gen_number(json, typed, strlen(typed));
    else if (*typed && !*end && isfinite(number))
        put_number(json, number);
    else
        gm_json_text(json, typed);
}

static bool is_set_again(const struct gm_provenance *run, size_t setting)
{
    for (size_t later = setting + 1; later < run->setting_count; later++)
        if (!strcmp(run->settings[later].name, run->settings[setting].name))
            return true;
    return false;
}

static void put_settings(yajl_gen json, const struct gm_provenance *run)
{
    gm_json_text(json, "set");
    /* yajl would put a blank line inside an empty object. */
    if (!run->setting_count) {
        yajl_gen_number(json, "{}", strlen("{}"));
        return;
    }
    yajl_gen_map_open(json);
    for (size_t i = 0; i < run->setting_count; i++) {
        if (is_set_again(run, i))
            continue;
        gm_json_text(json, run->settings[i].name);
        put_typed(json, run->settings[i].value);
    }
    yajl_gen_map_close(json);
}

static void put_levels(yajl_gen json, const struct gm_provenance *run)
{
    gm_json_text(json, "levels");
    yajl_gen_map_open(json);
    for (size_t i = 0; i < run->levels_count; i++) {
        gm_json_text(json, run->levels[i]->column);
        yajl_gen_array_open(json);
        for (size_t level = 0; level < run->levels[i]->count; level++)
            gm_json_text(json, run->levels[i]->names[level]);
        yajl_gen_array_close(json);
    }
    yajl_gen_map_close(json);
}

static void put_rate(yajl_gen json, const struct gm_observed_rate *observed)
{
    yajl_gen_map_open(json);
    gm_json_text(json, "step");
    gm_json_text(json, observed->rate->step);
    if (observed->line)
        put_count(json, "line", observed->line);
    gm_json_text(json, "rate");
    put_number(json, observed->count / observed->tries);
    put_count(json, "tries", (uint64_t)observed->tries);
    yajl_gen_map_close(json);
}

/* A key for each name, with a list of the steps that have such a rate. */
static void put_rates(yajl_gen json, const struct gm_observed_rates *rates)
{
    g_autoptr(GHashTable) done = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t first = 0; first < rates->count; first++) {
        const char *name = rates->items[first].rate->kind->name;
        if (!g_hash_table_add(done, (gpointer)name))
            continue;
        gm_json_text(json, name);
        yajl_gen_array_open(json);
        for (size_t r = first; r < rates->count; r++)
            if (!strcmp(rates->items[r].rate->kind->name, name))
                put_rate(json, &rates->items[r]);
        yajl_gen_array_close(json);
    }
}

static void put_sampling(yajl_gen json, const struct gm_results *results)
{
    const struct gm_provenance *run = results->run;
    const struct gm_summary *summary = results->summary;
    const bool is_saved = !run->schedule && !results->trials;
    if (!is_saved)
        put_count(json, "seed", run->seed);
    put_count(json, "chains", summary ? summary->drawn.chains : run->chains);
    if (run->first_chain > 1)
        put_count(json, "first_chain", run->first_chain);
    put_count(json, "draws", summary ? summary->drawn.draws : run->draws);
    if (!is_saved) {
        put_count(json, "burnin", run->burnin);
        put_count(json, "thin", run->thin);
    }
    if (summary && summary->stride > 1)
        put_count(json, "summary_thin", summary->stride);
    if (run->is_partial) {
        gm_json_text(json, "partial");
        yajl_gen_bool(json, true);
    }
}

/* An empty text is null, as an undefined number is. */
static void put_rows(yajl_gen json, const struct gm_listing *listing)
{
    yajl_gen_array_open(json);
    for (size_t start = listing->width; start < listing->count; start += listing->width) {
        yajl_gen_map_open(json);
        for (size_t column = 0; column < listing->width; column++) {
            const struct gm_listing_entry entry = listing->entries[start + column];
            gm_json_text(json, listing->entries[column].text);
            if (entry.text && *entry.text)
                gm_json_text(json, entry.text);
            else
                put_number(json, entry.text ? NAN : entry.number);
        }
        yajl_gen_map_close(json);
    }
    yajl_gen_array_close(json);
}

static void put_numbers(yajl_gen json, const char *key, const double *values, size_t count)
{
    gm_json_text(json, key);
    yajl_gen_array_open(json);
    for (size_t i = 0; i < count; i++)
        put_number(json, values[i]);
    yajl_gen_array_close(json);
}

static void put_loo(yajl_gen json, const struct gm_loo *loo)
{
    gm_json_text(json, "loo");
    yajl_gen_map_open(json);
    for (enum gm_criterion c = 0; c < GM_CRITERIA; c++) {
        g_autofree char *error = g_strconcat("se_", gm_criterion_name(c), NULL);
        gm_json_text(json, gm_criterion_name(c));
        put_number(json, loo->totals[c].sum);
        gm_json_text(json, error);
        put_number(json, loo->totals[c].se);
    }
    put_count(json, "high_k", loo->unreliable);
    put_numbers(json, "pareto_k", loo->pareto_k, loo->count);
    gm_json_text(json, "pointwise");
    yajl_gen_map_open(json);
    gm_json_text(json, "name");
    yajl_gen_array_open(json);
    for (size_t i = 0; i < loo->count; i++)
        gm_json_text(json, loo->points[i].name);
    yajl_gen_array_close(json);
    for (enum gm_criterion c = 0; c < GM_CRITERIA; c++)
        put_numbers(json, gm_criterion_name(c), loo->pointwise[c], loo->count);
    yajl_gen_map_close(json);
    yajl_gen_map_close(json);
}

yajl_gen gm_json_writer(FILE *out)
{
    yajl_gen json = yajl_gen_alloc(NULL);
    yajl_gen_config(json, yajl_gen_print_callback, write_out, out);
    return json;
}

static yajl_gen begin_object(FILE *out)
{
    yajl_gen json = gm_json_writer(out);
    yajl_gen_config(json, yajl_gen_beautify, 1);
    yajl_gen_config(json, yajl_gen_indent_string, " ");
    yajl_gen_map_open(json);
    return json;
}

void gm_print_json_rows(FILE *out, const char *key, const struct gm_listing *rows)
{
    yajl_gen json = begin_object(out);
    gm_json_text(json, key);
    put_rows(json, rows);
    yajl_gen_map_close(json);
    yajl_gen_free(json);
}

void gm_print_json(FILE *out, const struct gm_results *results, const struct gm_listing *rows)
{
    const struct gm_provenance *run = results->run;
    yajl_gen json = begin_object(out);
    gm_json_text(json, "model");
    gm_json_text(json, run->model);
    if (run->schedule && !results->trials) {
        gm_json_text(json, "schedule");
        gm_json_text(json, run->schedule);
    }
    if (results->solution) {
        gm_json_text(json, "rate");
        put_number(json, results->solution->rate);
    } else {
        put_sampling(json, results);
    }
    put_settings(json, run);
    if (!results->trials) {
        gm_json_text(json, "seconds");
        put_number(json, run->seconds);
    }
    if (run->levels_count)
        put_levels(json, run);
    put_rates(json, &run->rates);
    if (run->loo)
        put_loo(json, run->loo);
    gm_json_text(json, results->trials ? "schedules" : results->table ? "table" : "variables");
    put_rows(json, rows);
    yajl_gen_map_close(json);
    yajl_gen_free(json);
}
