#include "vm/pool.h"

#include <glib.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>

/* Jobs come microseconds apart, and waking a sleeping thread takes longer than that. */
enum { LOOKS_BEFORE_YIELDING = 20000, YIELDS_BEFORE_SLEEPING = 2000 };

struct worker {
    struct gm_pool *pool;
    size_t share;
    pthread_t thread;
};

struct gm_pool {
    size_t shares, started; /* the caller runs the shares whose threads could not be started */
    struct worker *workers;
    struct gm_job *job; /* NULL tells the workers to end */
    atomic_size_t posted, finished;
    pthread_mutex_t lock;
    pthread_cond_t changed;
};

static void await(struct gm_pool *pool, const atomic_size_t *counter, size_t value)
{
    for (int look = 0; look < LOOKS_BEFORE_YIELDING + YIELDS_BEFORE_SLEEPING; look++) {
        if (atomic_load(counter) == value)
            return;
        if (look >= LOOKS_BEFORE_YIELDING)
            sched_yield();
    }
    pthread_mutex_lock(&pool->lock);
    while (atomic_load(counter) != value)
        pthread_cond_wait(&pool->changed, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
}

static void advance(struct gm_pool *pool, atomic_size_t *counter)
{
    pthread_mutex_lock(&pool->lock);
    atomic_fetch_add(counter, 1);
    pthread_cond_broadcast(&pool->changed);
    pthread_mutex_unlock(&pool->lock);
}

static void *work(void *argument)
{
    const struct worker *worker = argument;
    struct gm_pool *pool = worker->pool;
    for (size_t jobs = 1;; jobs++) {
        await(pool, &pool->posted, jobs);
        if (!pool->job)
            return NULL;
        pool->job->run(pool->job, worker->share);
        advance(pool, &pool->finished);
    }
}

struct gm_pool *gm_pool_new(size_t shares)
{
    struct gm_pool *pool = g_new0(struct gm_pool, 1);
    pool->shares = shares;
    pool->workers = g_new0(struct worker, shares);
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->changed, NULL);
    for (; pool->started + 1 < shares; pool->started++) {
        struct worker *worker = &pool->workers[pool->started];
        *worker = (struct worker){.pool = pool, .share = pool->started + 1};
        if (pthread_create(&worker->thread, NULL, work, worker))
            break;
    }
    return pool;
}

void gm_pool_free(struct gm_pool *pool)
{
    if (!pool)
        return;
    pool->job = NULL;
    advance(pool, &pool->posted);
    for (size_t i = 0; i < pool->started; i++)
        pthread_join(pool->workers[i].thread, NULL);
    pthread_cond_destroy(&pool->changed);
    pthread_mutex_destroy(&pool->lock);
    g_free(pool->workers);
    g_free(pool);
}

void gm_pool_run(struct gm_pool *pool, struct gm_job *job)
{
    pool->job = job;
    advance(pool, &pool->posted);
    job->run(job, 0);
    for (size_t share = pool->started + 1; share < pool->shares; share++)
        job->run(job, share);
    await(pool, &pool->finished, atomic_load(&pool->posted) * pool->started);
}
