// Threads that share out numbered tasks, one round at a time.
#pragma once

#include <stddef.h>

typedef struct hs_workers hs_workers;
typedef void hs_task(void *context, size_t index);

// `jobs` counts the calling thread. If threads cannot be started, that one does all the work.
hs_workers *hs_workers_create(unsigned jobs, hs_task *task, void *context);
// Returns at once. The round before must have been finished.
void hs_workers_start_round(hs_workers *workers, size_t task_count);
// Joins in, and returns when every task of the round is done.
void hs_workers_finish_round(hs_workers *workers);
void hs_workers_destroy(hs_workers *workers);
