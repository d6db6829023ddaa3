/* Collapsed latent Dirichlet allocation, on running counts. */
#include "baseline.h"

struct counts {
    size_t topics;
    int *by_document, *by_word, *by_topic;
    double *inverse; /* of each topic's count plus its prior */
    double prior;
};

static void count(struct counts *n, size_t document, size_t word, size_t topic, int change)
{
    n->by_document[document * n->topics + topic] += change;
    n->by_word[word * n->topics + topic] += change;
    n->inverse[topic] = 1 / ((n->by_topic[topic] += change) + n->prior);
}

void run_lda(struct chain *chain)
{
    const double alpha = 0.5, eta = 0.3;
    size_t tokens;
    const double *doc = datum("doc", &tokens), *w = datum("w", &tokens);
    const size_t topics = size("K"), words = size("V");
    struct counts n = {topics,
                       calloc(size("D") * topics, sizeof(int)),
                       calloc(words * topics, sizeof(int)),
                       calloc(topics, sizeof(int)),
                       doubles(topics),
                       eta * (double)words};
    double *weights = doubles(topics);
    size_t *z = indices(tokens);
    for (size_t k = 0; k < topics; k++)
        n.inverse[k] = 1 / n.prior;
    for (size_t i = 0; i < tokens; i++) {
        z[i] = gsl_rng_uniform_int(chain->rng, topics);
        count(&n, (size_t)doc[i] - 1, (size_t)w[i] - 1, z[i], 1);
    }
    do {
        for (size_t i = 0; i < tokens; i++) {
            const size_t document = (size_t)doc[i] - 1, word = (size_t)w[i] - 1;
            count(&n, document, word, z[i], -1);
            for (size_t k = 0; k < topics; k++)
                weights[k] = (n.by_document[document * topics + k] + alpha) *
                             (n.by_word[word * topics + k] + eta) * n.inverse[k];
            for (size_t k = 1; k < topics; k++)
                weights[k] += weights[k - 1];
            z[i] = pick(chain->rng, topics, weights);
            count(&n, document, word, z[i], 1);
        }
    } while (RECORD(chain, z[0] == z[1]));
    free(n.by_document);
    free(n.by_word);
    free(n.by_topic);
}
