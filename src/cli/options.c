#include "cli/options.h"

#include "base/cores.h"
#include "base/file.h"

#include <argp.h>
#include <glib.h>
#include <math.h>
#include <string.h>

enum { MOST_CHAINS = 10000000, MOST_THREADS = 1024 };

#define MOST_SWEEPS UINT64_C(1000000000000000)

/* The keys of the options that have no letter. */
enum {
    KEY_INIT = 256,
    KEY_DECIMAL,
    KEY_FIRST_CHAIN,
    KEY_CHECKPOINT,
    KEY_NO_CHECK,
    KEY_SCHEDULE,
    KEY_BLOCK,
    KEY_COLLAPSE,
    KEY_SCAN,
    KEY_CODA,
    KEY_SUMMARY,
    KEY_QUANTILES,
    KEY_TABLE,
    KEY_REPORT,
    KEY_DEPFILE,
    KEY_UNTIL_ESS,
    KEY_LOO,
    KEY_TRUTH,
    KEY_MODE, /* plus an enum gm_mode */
    KEY_COUNT = KEY_MODE + GM_MODE_COUNT
};

static const struct argp_option option_table[] = {
    {.doc = "Data and starts:"},
    {"data", 'd', "[X=]FILE", 0, "JSON, CSV or R data, or one table as X; later files win", 0},
    {"set", 'D', "NAME=VALUE", 0, "one datum or start: a number or a JSON array", 0},
    {"init", KEY_INIT, "FILE", 0, "starts, once for all chains or once for each", 0},
    {"decimal", KEY_DECIMAL, "MARK", 0, "point or comma: the decimal mark of the tables", 0},
    {.doc = "The run:"},
    {"draws", 'n', "N", 0, "draws kept for each chain (10000)", 0},
    {"until-ess", KEY_UNTIL_ESS, "N", 0, "draw until every ESS is N; --draws is then the most", 0},
    {"burnin", 'b', "N", 0, "sweeps dropped first (1000)", 0},
    {"thin", 't', "K", 0, "sweeps for each kept draw (1)", 0},
    {"chains", 'c', "N", 0, "chains (4)", 0},
    {"first-chain", KEY_FIRST_CHAIN, "K", 0, "number the chains from K (1)", 0},
    {"seed", 's', "N", 0, "a whole number below 2^64 (1)", 0},
    {"threads", 'j', "N", 0, "threads; they change no draw (the cores available)", 0},
    {"checkpoint", KEY_CHECKPOINT, "FILE", 0, "save the run as it goes, and continue from it", 0},
    {"no-check", KEY_NO_CHECK, NULL, 0, "do not check the conditionals first", 0},
    {.doc = "The schedule:"},
    {"schedule", KEY_SCHEDULE, "NAME|STEPS", 0, "one of the file's, plain, or a list of steps", 0},
    {"block", KEY_BLOCK, "LIST", 0, "draw these variables jointly", 0},
    {"collapse", KEY_COLLAPSE, "LIST", 0, "integrate these variables out", 0},
    {"scan", KEY_SCAN, "ORDER", 0, "fixed or random (fixed)", 0},
    {.doc = "Results:"},
    {"monitor", 'm', "LIST", 0, "what to record, in place of the file's monitors", 0},
    {"output", 'o', "FILE", 0, "the draws, as .csv or .npy; - is standard output", 0},
    {"coda", KEY_CODA, "STEM", 0, "the draws as STEMindex.txt, STEMchain1.txt, ...", 0},
    {"summary", KEY_SUMMARY, "FORM|FILE", 0, "text, csv, json, none, or a .txt, .csv or .json", 0},
    {"quantiles", KEY_QUANTILES, "LIST", 0, "in per cent (2.5,50,97.5)", 0},
    {"table", KEY_TABLE, "LIST", 0, "joint frequencies of ints, and no summary", 0},
    {"loo", KEY_LOO, "NAME", OPTION_ARG_OPTIONAL, "PSIS-LOO and WAIC; or compare saved ones", 0},
    {"truth", KEY_TRUTH, "FILE", 0, "true values, for their ranks and coverage", 0},
    {"report", KEY_REPORT, "FILE.html", 0, "one page of plots", 0},
    {"depfile", KEY_DEPFILE, "FILE", 0, "a Make rule that names every file read", 0},
    {.doc = "In place of a plain run:"},
    {"explain", KEY_MODE + GM_MODE_EXPLAIN, NULL, 0, "show the data and the schedule", 0},
    {"derive", KEY_MODE + GM_MODE_DERIVE, NULL, 0, "print the sampler as a .gm file", 0},
    {"check", KEY_MODE + GM_MODE_CHECK, NULL, 0, "check the conditionals thoroughly", 0},
    {"exact", KEY_MODE + GM_MODE_EXACT, NULL, 0, "solve a finite or Gaussian model", 0},
    {"compare", KEY_MODE + GM_MODE_COMPARE, NULL, 0, "run plain and each of the schedules", 0},
    {"simulate", KEY_MODE + GM_MODE_SIMULATE, "FILE.json", 0,
     "draw variables and data from the joint", 0},
    {"summarize", KEY_MODE + GM_MODE_SUMMARIZE, NULL, 0, "summarise saved draws", 0},
    {"summarise", 0, NULL, OPTION_ALIAS | OPTION_HIDDEN, NULL, 0},
    {NULL, 'h', NULL, OPTION_HIDDEN, NULL, -1},
    {"version", 'V', NULL, 0, "Print the version", -1},
    {0}};

#define ONE_RUN_KEYS 'o', KEY_CODA, KEY_CHECKPOINT, KEY_UNTIL_ESS, KEY_LOO, KEY_TRUTH

/* The options that a mode refuses, since it cannot give what they ask for; each list ends in 0. */
static const int *const refused_keys[GM_MODE_COUNT] = {
    [GM_MODE_CHECK] = (const int[]){KEY_NO_CHECK, 0},
    [GM_MODE_EXACT] = (const int[]){ONE_RUN_KEYS, KEY_REPORT, 0},
    [GM_MODE_COMPARE] = (const int[]){ONE_RUN_KEYS, KEY_TABLE, 0},
    [GM_MODE_COMPARE_EXACT] = (const int[]){ONE_RUN_KEYS, KEY_TABLE, KEY_REPORT, 0},
    [GM_MODE_SIMULATE] =
        (const int[]){ONE_RUN_KEYS, KEY_TABLE, KEY_REPORT, KEY_SUMMARY, 'm', 'n', 'c', 0},
    [GM_MODE_RANK] = (const int[]){'d', 'D', 'n', 'o', KEY_CODA, KEY_TABLE, KEY_REPORT,
                                   KEY_CHECKPOINT, KEY_UNTIL_ESS, KEY_TRUTH, 0},
    [GM_MODE_SUMMARIZE] =
        (const int[]){'d', 'D', KEY_INIT, 'n', 'b', 't', 'c', 's', KEY_FIRST_CHAIN, KEY_CHECKPOINT,
                      KEY_SCHEDULE, KEY_BLOCK, KEY_COLLAPSE, KEY_SCAN, KEY_DECIMAL, KEY_UNTIL_ESS,
                      KEY_LOO, 0},
};

struct parser {
    struct gm_options options;
    struct gm_arena *arena;
    unsigned times_given[KEY_COUNT];
};

static const char *name_of(int key)
{
    if (key == KEY_MODE + GM_MODE_COMPARE_EXACT)
        return "compare --exact";
    if (key == KEY_MODE + GM_MODE_RANK)
        return "loo and saved summaries";
    const struct argp_option *option = option_table;
    while (option->key != key)
        option++;
    return option->name;
}

/* Digits, or a spelling such as 1e6 of a whole number that a double holds exactly. */
static bool read_whole(const char *text, uint64_t *value)
{
    guint64 digits;
    if (g_ascii_string_to_unsigned(text, 10, 0, UINT64_MAX, &digits, NULL)) {
        *value = digits;
        return true;
    }
    char *end;
    const double number = strtod(text, &end);
    if (!g_ascii_isdigit(*text) || *end || number != floor(number) || number >= GM_MAX_INT)
        return false;
    *value = (uint64_t)number;
    return true;
}

static uint64_t parse_count(const struct argp_state *state, int key, const char *text,
                            uint64_t least, uint64_t most)
{
    uint64_t value = 0;
    if (!read_whole(text, &value) || value < least || value > most)
        argp_error(state, "--%s takes a whole number from %ju to %ju, not '%s'", name_of(key),
                   (uintmax_t)least, (uintmax_t)most, text);
    return value;
}

static void parse_output(const struct argp_state *state, struct gm_options *options,
                         const char *path)
{
    options->settings.output = strcmp(path, "/dev/stdout") ? path : "-";
    options->settings.output_format = gm_has_extension(path, "npy") ? GM_DRAWS_NPY : GM_DRAWS_CSV;
    if (!gm_has_extension(path, "npy") && !gm_has_extension(path, "csv") &&
        strcmp(path, "-") != 0 && !g_str_has_prefix(path, "/dev/"))
        argp_error(state, "--output takes a file that ends in .csv or .npy, or -, not '%s'", path);
}

static void parse_summary(const struct argp_state *state, struct gm_options *options,
                          const char *text)
{
    static const struct {
        const char *name, *extension;
    } forms[] = {[GM_FORMAT_TEXT] = {"text", "txt"},
                 [GM_FORMAT_CSV] = {"csv", "csv"},
                 [GM_FORMAT_JSON] = {"json", "json"}};
    options->summary_file = NULL;
    options->settings.has_summary = strcmp(text, "none") != 0;
    for (size_t i = 0; i < GM_COUNT(forms); i++) {
        const bool is_file = gm_has_extension(text, forms[i].extension);
        if (is_file || !strcmp(text, forms[i].name)) {
            options->settings.summary_format = (enum gm_format)i;
            options->summary_file = is_file ? text : NULL;
            return;
        }
    }
    if (options->settings.has_summary)
        argp_error(state,
                   "--summary takes text, csv, json, none, or a file that ends in .txt, .csv or "
                   ".json, not '%s'",
                   text);
}

static struct gm_percents parse_percents(const struct argp_state *state, struct gm_arena *arena,
                                         const char *text)
{
    struct GM_LIST(double) percents = {0};
    for (const char *next = text;; next++) {
        char *end;
        const double percent = strtod(next, &end);
        if (end == next || (*end && *end != ',') || !(percent >= 0 && percent <= 100))
            argp_error(state, "--quantiles takes numbers from 0 to 100, as in 5,50,95, not '%s'",
                       text);
        for (size_t i = 0; i < percents.count; i++)
            if (percents.items[i] == percent)
                argp_error(state, "--quantiles lists %g twice", percent);
        GM_PUSH(arena, &percents, percent);
        next = end;
        if (!*next)
            return (struct gm_percents){percents.items, percents.count};
    }
}

static enum gm_decimal_mark parse_mark(const struct argp_state *state, const char *text)
{
    if (!strcmp(text, "comma") || !strcmp(text, ","))
        return GM_COMMA;
    if (strcmp(text, "point") != 0 && strcmp(text, ".") != 0)
        argp_error(state, "--decimal takes point or comma, not '%s'", text);
    return GM_POINT;
}

static void choose_mode(const struct argp_state *state, struct gm_options *options,
                        enum gm_mode mode)
{
    const bool is_either = mode == GM_MODE_EXACT || mode == GM_MODE_COMPARE;
    if (is_either && options->mode != mode &&
        (options->mode == GM_MODE_EXACT || options->mode == GM_MODE_COMPARE ||
         options->mode == GM_MODE_COMPARE_EXACT))
        mode = GM_MODE_COMPARE_EXACT;
    else if (options->mode != GM_MODE_SAMPLE && options->mode != mode)
        argp_error(state, "--%s and --%s do not go together",
                   name_of(KEY_MODE + (int)options->mode), name_of(KEY_MODE + (int)mode));
    options->mode = mode;
}

/* What one option means for another. */
static void settle_call(const struct argp_state *state, struct parser *parser)
{
    struct gm_options *options = &parser->options;
    struct gm_settings *settings = &options->settings;
    bool are_summaries = options->files.count > 0;
    for (size_t i = 0; i < options->files.count; i++)
        are_summaries &= gm_has_extension(options->files.items[i], "json");
    if (are_summaries && (options->mode == GM_MODE_COMPARE ||
                          (settings->wants_loo && (options->mode == GM_MODE_SAMPLE ||
                                                   options->mode == GM_MODE_SUMMARIZE))))
        options->mode = GM_MODE_RANK;
    if (settings->until_ess && !parser->times_given['n'])
        settings->draws = MAX((MOST_SWEEPS - settings->burnin) / settings->thin, 1);
    if (settings->inputs.simulates)
        settings->chains = 1;
    if (options->mode == GM_MODE_SAMPLE && !settings->has_summary && !options->report &&
        (settings->wants_loo || settings->inputs.truth))
        argp_error(state, "--%s adds to the summary, so it does not go with --summary none",
                   settings->wants_loo ? "loo" : "truth");
    if (settings->inputs.truth && settings->table)
        argp_error(state, "--truth adds to the summary, which --table replaces");
}

static void check_whole_call(const struct argp_state *state, const struct parser *parser)
{
    const struct gm_options *options = &parser->options;
    const bool has_model = options->mode != GM_MODE_SUMMARIZE && options->mode != GM_MODE_RANK;
    if (options->files.count == 0)
        argp_error(state, has_model ? "no model file is given" : "--summarize needs saved draws");
    if (has_model && options->files.count > 1)
        argp_error(state, "a run has one model, but '%s' follows '%s'; data files follow --data",
                   options->files.items[1], options->files.items[0]);
    for (const int *key = refused_keys[options->mode]; key && *key; key++)
        if (parser->times_given[*key])
            argp_error(state, "--%s does not go with --%s", name_of(*key),
                       name_of(KEY_MODE + (int)options->mode));

    const size_t inits = options->settings.inputs.inits.count;
    if (inits > 1 && inits != options->settings.chains)
        argp_error(state, "give --init once, or once for each of the %zu chains, not %zu times",
                   options->settings.chains, inits);
    if (options->settings.draws > (MOST_SWEEPS - options->settings.burnin) / options->settings.thin)
        argp_error(state, "a chain may have at most 1e15 sweeps: burn-in + draws * thin");
    if (options->settings.checkpoint && !strcmp(options->settings.checkpoint, "-"))
        argp_error(state, "--checkpoint needs a file");
}

static void warn_of_unused(const struct argp_state *state, const struct parser *parser)
{
    static const int lists[] = {'m', KEY_TABLE, KEY_SCHEDULE};
    const struct gm_options *options = &parser->options;
    for (size_t i = 0; i < GM_COUNT(lists); i++)
        if (parser->times_given[lists[i]] > 1 &&
            (lists[i] != KEY_SCHEDULE ||
             (options->mode != GM_MODE_COMPARE && options->mode != GM_MODE_COMPARE_EXACT)))
            argp_failure(state, 0, 0, "warning: --%s is given %u times, and only the last counts",
                         name_of(lists[i]), parser->times_given[lists[i]]);
    if (options->settings.monitor && options->settings.table &&
        options->mode != GM_MODE_SUMMARIZE && !options->settings.output &&
        !options->settings.coda && !options->report)
        argp_failure(state, 0, 0,
                     "warning: --monitor is not used, since --table replaces the summary");
}

/* Keeps the value of an option that only stores a count or a text. False for any other key. */
static bool store_value(const struct argp_state *state, struct parser *parser, int key,
                        const char *text)
{
    struct gm_options *options = &parser->options;
    struct gm_settings *settings = &options->settings;
    const struct {
        int key;
        size_t *count;
        uint64_t least, most;
        const char **last;     /* for a text that replaces the one before */
        struct gm_texts *list; /* for one that may be repeated */
    } places[] = {
        {'n', &settings->draws, 1, .most = MOST_SWEEPS},
        {'b', &settings->burnin, 0, .most = MOST_SWEEPS},
        {'t', &settings->thin, 1, .most = MOST_SWEEPS},
        {'c', &settings->chains, 1, .most = MOST_CHAINS},
        {'j', &settings->threads, 1, .most = MOST_THREADS},
        {KEY_FIRST_CHAIN, &settings->first_chain, 1, .most = INT32_MAX},
        {KEY_UNTIL_ESS, &settings->until_ess, 1, .most = GM_STORE_NUMBERS_OF_ELEMENT},
        {KEY_TRUTH, .last = &settings->inputs.truth},
        {'m', .last = &settings->monitor},
        {KEY_TABLE, .last = &settings->table},
        {KEY_CODA, .last = &settings->coda},
        {KEY_CHECKPOINT, .last = &settings->checkpoint},
        {KEY_REPORT, .last = &options->report},
        {KEY_DEPFILE, .last = &options->depfile},
        {KEY_SCHEDULE, .last = &settings->schedule.schedule, .list = &settings->compared},
        {ARGP_KEY_ARG, .list = &options->files},
        {'d', .list = &settings->inputs.data},
        {'D', .list = &settings->inputs.sets},
        {KEY_INIT, .list = &settings->inputs.inits},
        {KEY_BLOCK, .list = &settings->schedule.blocks},
        {KEY_COLLAPSE, .list = &settings->schedule.collapses},
    };
    for (size_t i = 0; i < GM_COUNT(places); i++) {
        if (places[i].key != key)
            continue;
        if (places[i].count)
            *places[i].count = parse_count(state, key, text, places[i].least, places[i].most);
        if (places[i].last)
            *places[i].last = text;
        if (places[i].list)
            GM_PUSH(parser->arena, places[i].list, text);
        return true;
    }
    return false;
}

static bool take_other(struct argp_state *state, struct parser *parser, int key, const char *text)
{
    struct gm_options *options = &parser->options;
    switch (key) {
    case 's':
        options->settings.seed = parse_count(state, key, text, 0, UINT64_MAX);
        return true;
    case 'o':
        parse_output(state, options, text);
        return true;
    case KEY_SUMMARY:
        parse_summary(state, options, text);
        return true;
    case KEY_QUANTILES:
        options->settings.percents = parse_percents(state, parser->arena, text);
        return true;
    case KEY_SCAN:
        options->settings.schedule.is_random_scan = !strcmp(text, "random");
        if (!options->settings.schedule.is_random_scan && strcmp(text, "fixed") != 0)
            argp_error(state, "--scan takes fixed or random, not '%s'", text);
        return true;
    case KEY_DECIMAL:
        options->settings.inputs.decimal_mark = parse_mark(state, text);
        return true;
    case KEY_LOO:
        options->settings.wants_loo = true;
        options->settings.log_likelihood = *text ? text : NULL;
        return true;
    case KEY_MODE + GM_MODE_SIMULATE:
        if (!gm_has_extension(text, "json") && strcmp(text, "-") != 0)
            argp_error(state, "--simulate takes a file that ends in .json, or -, not '%s'", text);
        choose_mode(state, options, GM_MODE_SIMULATE);
        options->settings.inputs.simulates = true;
        options->summary_file = text;
        return true;
    case KEY_NO_CHECK:
        options->settings.skips_check = true;
        return true;
    case 'h':
        argp_state_help(state, stdout, ARGP_HELP_STD_HELP);
        return true;
    case 'V':
        exit(puts(PACKAGE_STRING) < 0 || fflush(stdout) ? GM_STATUS_ERROR : GM_STATUS_DONE);
    case ARGP_KEY_END:
        settle_call(state, parser);
        check_whole_call(state, parser);
        warn_of_unused(state, parser);
        return true;
    default:
        return false;
    }
}

/* NOLINTNEXTLINE(readability-non-const-parameter): argp fixes the type. */
static error_t take_option(int key, char *value, struct argp_state *state)
{
    const char *text = value ? value : "";
    struct parser *parser = state->input;
    struct gm_options *options = &parser->options;
    if (key > 0 && key < KEY_COUNT) {
        parser->times_given[key]++;
        if (value && !*value && key != KEY_CODA)
            argp_error(state, "--%s has an empty value", name_of(key));
    }
    if (key == 'D' && (*text == '=' || !strchr(text, '=')))
        argp_error(state, "--set takes NAME=VALUE, not '%s'", text);
    if (key > KEY_MODE && key < KEY_COUNT && !value)
        choose_mode(state, options, (enum gm_mode)(key - KEY_MODE));
    else if (!store_value(state, parser, key, text) && !take_other(state, parser, key, text))
        return ARGP_ERR_UNKNOWN;
    return 0;
}

/* --explain, --derive and --check may be added to any command, and then touch none of its files. */
static void drop_outputs(struct gm_options *options)
{
    options->settings.output = options->settings.coda = options->summary_file = NULL;
    options->report = options->settings.checkpoint = options->depfile = NULL;
}

struct gm_options gm_options_parse(int argc, char **argv, struct gm_arena *arena)
{
    static const struct argp command = {
        .options = option_table,
        .parser = take_option,
        .args_doc = "MODEL.gm\nMODEL.bug\n--summarize DRAWS...\n--loo SUMMARY.json...",
        .doc = "Run a Gibbs sampler, and summarise its draws. The model gives its conditionals, or "
               "a joint or BUGS model to derive them from.\v"
               "Counts may be written as 1e6. The exit status is 0 when done, 1 after an error, 2 "
               "after a wrong call, 3 if --until-ess is not met, and 128 + n after signal n. See "
               "gmrun(1)."};
    struct parser parser = {.arena = arena, .options.settings = gm_default_settings()};
    argp_err_exit_status = GM_STATUS_USAGE;
    argp_parse(&command, argc, argv, 0, NULL, &parser);
    if (!parser.times_given['j'])
        parser.options.settings.threads = gm_available_cores();
    if (parser.options.mode == GM_MODE_EXPLAIN || parser.options.mode == GM_MODE_DERIVE ||
        parser.options.mode == GM_MODE_CHECK)
        drop_outputs(&parser.options);
    return parser.options;
}
