#include "sim/engine/workers.h"

#include <pthread.h>
#include <stdbool.h>

#include "sim/base/array.h"
#include "sim/base/memory.h"

struct hs_workers {
    hs_task *task;
    void *context;
    HS_ARRAY(pthread_t) threads;
    pthread_mutex_t lock;
    pthread_cond_t has_work, is_done;
    size_t task_count, started_count, done_count;
    bool is_closing;
};

// Call with the lock held.
static void run_open_tasks(hs_workers *workers) {
    while (workers->started_count < workers->task_count) {
        size_t index = workers->started_count++;
        pthread_mutex_unlock(&workers->lock);
        workers->task(workers->context, index);
        pthread_mutex_lock(&workers->lock);
        if (++workers->done_count == workers->task_count)
            pthread_cond_signal(&workers->is_done);
    }
}

static void *serve(void *argument) {
    hs_workers *workers = argument;
    pthread_mutex_lock(&workers->lock);
    for (run_open_tasks(workers); !workers->is_closing; run_open_tasks(workers))
        pthread_cond_wait(&workers->has_work, &workers->lock);
    pthread_mutex_unlock(&workers->lock);
    return NULL;
}

hs_workers *hs_workers_create(unsigned jobs, hs_task *task, void *context) {
    hs_workers *workers = hs_alloc(1, sizeof *workers);
    *workers = (hs_workers){.task = task,
                            .context = context,
                            .lock = PTHREAD_MUTEX_INITIALIZER,
                            .has_work = PTHREAD_COND_INITIALIZER,
                            .is_done = PTHREAD_COND_INITIALIZER};
    pthread_t thread;
    while (workers->threads.count + 1 < jobs && pthread_create(&thread, NULL, serve, workers) == 0)
        hs_array_push(&workers->threads, thread);
    return workers;
}

void hs_workers_start_round(hs_workers *workers, size_t task_count) {
    pthread_mutex_lock(&workers->lock);
    workers->task_count = task_count;
    workers->started_count = workers->done_count = 0;
    pthread_cond_broadcast(&workers->has_work);
    pthread_mutex_unlock(&workers->lock);
}

void hs_workers_finish_round(hs_workers *workers) {
    pthread_mutex_lock(&workers->lock);
    run_open_tasks(workers);
    while (workers->done_count < workers->task_count)
        pthread_cond_wait(&workers->is_done, &workers->lock);
    pthread_mutex_unlock(&workers->lock);
}

void hs_workers_destroy(hs_workers *workers) {
    pthread_mutex_lock(&workers->lock);
    workers->is_closing = true;
    pthread_cond_broadcast(&workers->has_work);
    pthread_mutex_unlock(&workers->lock);
    for (size_t i = 0; i < workers->threads.count; i++)
        pthread_join(workers->threads.items[i], NULL);
    hs_array_free(&workers->threads);
    free(workers);
}
