/* baseline SAMPLER DATA.json CHAINS BURNIN DRAWS: prints the means of the sampler's monitors. */
#include "baseline.h"

#include <glib.h>
#include <stdio.h>

static char *json;
static GHashTable *arrays;
static GPtrArray *chain_memory;

/* The driver writes the file, so a key is followed by nothing but numbers up to the next quote. */
const double *datum(const char *key, size_t *count)
{
    GArray *numbers = g_hash_table_lookup(arrays, key);
    if (!numbers) {
        g_autofree char *quoted = g_strdup_printf("\"%s\":", key);
        numbers = g_array_new(false, false, sizeof(double));
        g_hash_table_insert(arrays, g_strdup(key), numbers);
        char *at = strstr(json, quoted) + strlen(quoted);
        for (at += strspn(at, " [],"); *at != '"' && *at != '}'; at += strspn(at, " [],")) {
            const double number = strtod(at, &at);
            g_array_append_val(numbers, number);
        }
    }
    *count = numbers->len;
    return &g_array_index(numbers, double, 0);
}

size_t size(const char *key)
{
    size_t count;
    return (size_t)*datum(key, &count);
}

static void *kept(void *room)
{
    g_ptr_array_add(chain_memory, room);
    return room;
}

double *doubles(size_t count)
{
    return kept(g_new0(double, count));
}

size_t *indices(size_t count)
{
    return kept(g_new0(size_t, count));
}

void cholesky(size_t n, double *matrix)
{
    for (size_t i = 0; i < n; i++) {
        double *row = matrix + i * n;
        for (size_t j = 0; j < i; j++)
            row[j] = (row[j] - dot(j, row, matrix + j * n)) / matrix[j * n + j];
        row[i] = sqrt(row[i] - dot(i, row, row));
    }
}

void draw_gaussian(gsl_rng *rng, size_t n, const double *factor, double scale, double *x)
{
    for (size_t i = 0; i < n; i++)
        x[i] = (x[i] - dot(i, factor + i * n, x)) / factor[i * n + i];
    for (size_t i = 0; i < n; i++)
        x[i] += scale * normal(rng);
    for (size_t i = n; i-- > 0;) {
        x[i] /= factor[i * n + i];
        for (size_t j = 0; j < i; j++)
            x[j] -= factor[i * n + j] * x[i];
    }
}

static const struct {
    const char *name;
    void (*run)(struct chain *chain);
} samplers[] = {
    {"dice", run_dice},         {"bivariate", run_bivariate},     {"nile", run_nile},
    {"ising", run_ising},       {"probit", run_probit},           {"lasso", run_lasso},
    {"logistic", run_logistic}, {"mixture", run_mixture},         {"hmm", run_hmm},
    {"wishart", run_wishart},   {"rate_change", run_rate_change}, {"lda", run_lda},
};

int main(int argc, char **argv)
{
    size_t sampler = 0;
    while (argc == 6 && sampler < G_N_ELEMENTS(samplers) &&
           strcmp(samplers[sampler].name, argv[1]) != 0)
        sampler++;
    if (argc != 6 || sampler == G_N_ELEMENTS(samplers) ||
        !g_file_get_contents(argv[2], &json, NULL, NULL)) {
        fputs("usage: baseline SAMPLER DATA.json CHAINS BURNIN DRAWS\n", stderr);
        return EXIT_FAILURE;
    }
    arrays = g_hash_table_new(g_str_hash, g_str_equal);
    const long chains = atol(argv[3]);
    struct chain chain = {gsl_rng_alloc(gsl_rng_taus2), .burnin = atol(argv[4]),
                          .draws = atol(argv[5])};
    for (long k = 0; k < chains; k++) {
        chain_memory = g_ptr_array_new_with_free_func(g_free);
        chain.sweep = 0;
        samplers[sampler].run(&chain);
        g_ptr_array_unref(chain_memory);
    }
    for (int i = 0; i < MAX_MONITORS; i++)
        printf("%.17g\n", chain.sums[i] / (double)(chains * chain.draws));
    gsl_rng_free(chain.rng);
    return EXIT_SUCCESS;
}
