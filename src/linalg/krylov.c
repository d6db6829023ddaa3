/* Restarted GMRES for the limit, and restarted Arnoldi iteration for the rate (Saad, Iterative
 * Methods for Sparse Linear Systems, and Numerical Methods for Large Eigenvalue Problems). */
#include "linalg/krylov.h"

#include "base/stream.h"

#include <glib.h>
#include <gsl/gsl_cblas.h>
#include <gsl/gsl_complex_math.h>
#include <gsl/gsl_eigen.h>
#include <math.h>
#include <string.h>

enum { MOST_VECTORS = 400, MOST_DOUBLES = 1 << 25, MOST_RESTARTS = 60 };

/* A new direction shorter than this is rounding. */
static const double negligible = 1e-13;

/* An orthonormal basis v[0], v[1], ..., with step(v[j]) = sum of h[i][j] v[i]. */
struct arnoldi {
    struct gm_markov *chain;
    const double *stationary; /* if set, its eigenvalue is turned to 0 */
    int n;
    size_t most, count;
    double *basis;
    gsl_matrix *h;
};

static struct arnoldi arnoldi_make(struct gm_markov *chain, const double *stationary)
{
    const size_t n = chain->size, most = MIN(n, MIN(MOST_VECTORS, MOST_DOUBLES / n));
    return (struct arnoldi){.chain = chain,
                            .stationary = stationary,
                            .n = (int)n,
                            .most = most,
                            .basis = g_new(double, (most + 1) * n),
                            .h = gsl_matrix_alloc(most + 1, most)};
}

static void arnoldi_free(struct arnoldi *arnoldi)
{
    g_free(arnoldi->basis);
    gsl_matrix_free(arnoldi->h);
}

static double *vector(const struct arnoldi *arnoldi, size_t j)
{
    return arnoldi->basis + j * (size_t)arnoldi->n;
}

/* Gives the length that it had. */
static double normalise(double *x, int n)
{
    const double length = sqrt(cblas_ddot(n, x, 1, x, 1));
    if (length > 0)
        cblas_dscal(n, 1 / length, x, 1);
    return length;
}

static double total_of(const double *x, int n)
{
    long double total = 0;
    for (int i = 0; i < n; i++)
        total += x[i];
    return (double)total;
}

static void apply(const struct arnoldi *arnoldi, const double *from, double *to)
{
    arnoldi->chain->step(arnoldi->chain, from, to);
    if (arnoldi->stationary)
        cblas_daxpy(arnoldi->n, -total_of(to, arnoldi->n), arnoldi->stationary, 1, to, 1);
}

static void arnoldi_restart(struct arnoldi *arnoldi)
{
    arnoldi->count = 0;
    gsl_matrix_set_zero(arnoldi->h);
}

/* False if the basis cannot grow after this. */
static bool arnoldi_grow(struct arnoldi *arnoldi)
{
    const size_t j = arnoldi->count++;
    double *next = vector(arnoldi, j + 1);
    apply(arnoldi, vector(arnoldi, j), next);
    /* Gram-Schmidt is done twice: once leaves a vector far from orthogonal if it lies nearly within
     * the basis. */
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i <= j; i++) {
            const double along = cblas_ddot(arnoldi->n, next, 1, vector(arnoldi, i), 1);
            cblas_daxpy(arnoldi->n, -along, vector(arnoldi, i), 1, next, 1);
            *gsl_matrix_ptr(arnoldi->h, i, j) += along;
        }
    }
    const double length = normalise(next, arnoldi->n);
    gsl_matrix_set(arnoldi->h, j + 1, j, length);
    return length > negligible && arnoldi->count < arnoldi->most;
}

static void add_combination(const struct arnoldi *arnoldi, const double *weights, double *x)
{
    for (size_t j = 0; j < arnoldi->count; j++)
        cblas_daxpy(arnoldi->n, weights[j], vector(arnoldi, j), 1, x, 1);
}

/* Adds to `x` what best removes its residual, which is `residual` times the first vector. */
static void gmres_cycle(struct arnoldi *arnoldi, double residual, double goal, double *x)
{
    double cosine[MOST_VECTORS] = {0}, sine[MOST_VECTORS] = {0};
    double right[MOST_VECTORS + 1] = {residual};
    gsl_matrix *h = arnoldi->h;
    arnoldi_restart(arnoldi);
    for (bool can_grow = true; can_grow && fabs(right[arnoldi->count]) > goal;) {
        const size_t j = arnoldi->count;
        can_grow = arnoldi_grow(arnoldi);
        *gsl_matrix_ptr(h, j, j) -= 1;
        for (size_t i = 0; i < j; i++)
            cblas_drot(1, gsl_matrix_ptr(h, i, j), 1, gsl_matrix_ptr(h, i + 1, j), 1, cosine[i],
                       sine[i]);
        const double pivot = hypot(gsl_matrix_get(h, j, j), gsl_matrix_get(h, j + 1, j));
        if (pivot < negligible) {
            arnoldi->count = j;
            break;
        }
        cosine[j] = gsl_matrix_get(h, j, j) / pivot;
        sine[j] = gsl_matrix_get(h, j + 1, j) / pivot;
        gsl_matrix_set(h, j, j, pivot);
        right[j + 1] = -sine[j] * right[j];
        right[j] *= cosine[j];
    }
    cblas_dtrsv(CblasRowMajor, CblasUpper, CblasNoTrans, CblasNonUnit, (int)arnoldi->count, h->data,
                (int)h->tda, right, 1);
    add_combination(arnoldi, right, x);
}

/* Every correction is a difference of distributions that the chain leads to each other, so each
 * class of states that it cannot leave keeps the share that the start gives it. */
bool gm_markov_limit(struct gm_markov *chain, double *distribution)
{
    struct arnoldi arnoldi = arnoldi_make(chain, NULL);
    const int n = arnoldi.n;
    double *first = vector(&arnoldi, 0), share = INFINITY;
    for (int restart = 0; restart < MOST_RESTARTS; restart++) {
        apply(&arnoldi, distribution, first);
        /* Rounding makes a step change the total probability, so it is scaled back. Otherwise only
         * a vector with a total of 0 could have no residual. */
        cblas_dscal(n, -total_of(distribution, n) / total_of(first, n), first, 1);
        cblas_daxpy(n, 1, distribution, 1, first, 1);
        const double residual = normalise(first, n);
        const double length = sqrt(cblas_ddot(n, distribution, 1, distribution, 1));
        share = residual / length;
        if (share < 2e-14)
            break;
        gmres_cycle(&arnoldi, residual, fmax(2e-15 * length, 1e-12 * residual), distribution);
    }
    /* One more step empties the states that the chain leaves at once. */
    for (int i = 0; i < n; i++)
        first[i] = fmax(distribution[i], 0);
    apply(&arnoldi, first, distribution);
    cblas_dscal(n, 1 / total_of(distribution, n), distribution, 1);
    arnoldi_free(&arnoldi);
    return share < 1e-12;
}

/* The largest modulus of an eigenvalue within the basis. `weights` become those of a real vector
 * in its eigenspace, and `*error` that vector's residual. */
static double largest_ritz_value(const struct arnoldi *arnoldi, double *weights, double *error)
{
    const size_t m = arnoldi->count;
    gsl_matrix *square = gsl_matrix_alloc(m, m);
    const gsl_matrix_const_view top = gsl_matrix_const_submatrix(arnoldi->h, 0, 0, m, m);
    gsl_matrix_memcpy(square, &top.matrix);
    gsl_vector_complex *values = gsl_vector_complex_calloc(m);
    gsl_matrix_complex *vectors = gsl_matrix_complex_calloc(m, m);
    gsl_eigen_nonsymmv_workspace *workspace = gsl_eigen_nonsymmv_alloc(m);
    const bool is_solved = gsl_eigen_nonsymmv(square, values, vectors, workspace) == 0;
    gsl_eigen_nonsymmv_sort(values, vectors, GSL_EIGEN_SORT_ABS_DESC);
    for (size_t j = 0; j < m; j++) {
        const gsl_complex weight = gsl_matrix_complex_get(vectors, j, 0);
        weights[j] = is_solved ? GSL_REAL(weight) + GSL_IMAG(weight) : 1;
    }
    *error = is_solved ? gsl_matrix_get(arnoldi->h, m, m - 1) *
                             gsl_complex_abs(gsl_matrix_complex_get(vectors, m - 1, 0))
                       : INFINITY;
    const double modulus = gsl_complex_abs(gsl_vector_complex_get(values, 0));
    gsl_eigen_nonsymmv_free(workspace);
    gsl_matrix_complex_free(vectors);
    gsl_vector_complex_free(values);
    gsl_matrix_free(square);
    return modulus;
}

/* Steps a random first vector on, since a part that vanishes after k steps would otherwise show as
 * an eigenvalue of the k-th root of the rounding. False if all of it vanishes. */
static bool outlasts_steps(struct arnoldi *arnoldi)
{
    const size_t n = arnoldi->chain->size, steps = MIN(n, MAX(4, (1U << 20) / n));
    double *first = vector(arnoldi, 0), *second = vector(arnoldi, 1);
    struct gm_stream stream = gm_stream_seeded(1);
    for (size_t i = 0; i < n; i++)
        first[i] = gm_stream_uniform(&stream) - 0.5;
    normalise(first, arnoldi->n);
    for (size_t step = 0; step < steps; step++) {
        apply(arnoldi, first, second);
        if (normalise(second, arnoldi->n) < 1e-11)
            return false;
        memcpy(first, second, n * sizeof *first);
    }
    return true;
}

bool gm_markov_rate(struct gm_markov *chain, const double *stationary, double *rate)
{
    static const double goal = 1e-9;
    struct arnoldi arnoldi = arnoldi_make(chain, stationary);
    double *next = g_new(double, chain->size), weights[MOST_VECTORS];
    double error = outlasts_steps(&arnoldi) ? INFINITY : 0;
    *rate = 0;
    for (int restart = 0; restart < MOST_RESTARTS && error > goal; restart++) {
        arnoldi_restart(&arnoldi);
        bool can_grow = true;
        for (size_t wanted = 4; can_grow && error > goal; wanted += wanted / 2) {
            while (can_grow && arnoldi.count < wanted)
                can_grow = arnoldi_grow(&arnoldi);
            *rate = fmin(1, largest_ritz_value(&arnoldi, weights, &error));
        }
        memset(next, 0, chain->size * sizeof *next);
        add_combination(&arnoldi, weights, next);
        normalise(next, arnoldi.n);
        memcpy(vector(&arnoldi, 0), next, chain->size * sizeof *next);
    }
    g_free(next);
    arnoldi_free(&arnoldi);
    return error <= goal;
}
