/* Threads that wait to take a share of a job. */
#ifndef GM_VM_POOL_H
#define GM_VM_POOL_H

#include <stddef.h>

/* It is a member of a larger struct, which `run` knows. */
struct gm_job {
    void (*run)(struct gm_job *job, size_t share);
};

struct gm_pool;

struct gm_pool *gm_pool_new(size_t shares);
void gm_pool_free(struct gm_pool *pool);

/* Runs each share of the job, the first on this thread, and returns when all are done. */
void gm_pool_run(struct gm_pool *pool, struct gm_job *job);

#endif
