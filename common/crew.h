/* Runs one function on several threads, and waits for them. */
#pragma once

#include "common/error.h"

#include <stdatomic.h>

enum {
    MAX_CREW = 32
};

struct crew {
    atomic_bool failed;      /* the others should stop soon, and may then return DIMID_OK */
    atomic_size_t next_task; /* counts from 0, for handing out work */
};

/* Number 0 is the calling thread. */
typedef dimid_status crew_fn(void *context, struct crew *crew, size_t number, dimid_error *err);

/* The cores that this process may use, from 1 to MAX_CREW. */
size_t crew_cores(void);

/* Gives the first failure. */
MUST_CHECK dimid_status crew_run(size_t size, crew_fn *work, void *context, dimid_error *err);

/* Takes the next of `count` tasks; false when none is left, or another thread has failed. */
static inline bool crew_take(struct crew *crew, size_t count, size_t *task)
{
    *task = crew->next_task++;
    return *task < count && !crew->failed;
}
