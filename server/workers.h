/* Threads that wait for MySQL, so that the event loop never does. Each has its own connection.
 * Call these on the loop. */
#pragma once

#include "server/schema.h"
#include "server/settings.h"

#include <event2/event.h>

/* The first member of a struct that holds the job's input and output. */
struct job {
    /* On a worker, with `db` connected as `settings` say. */
    dimid_status (*run)(struct job *job, struct db *db, dimid_error *err);
    /* On the loop, exactly once, and maybe without `run`. The job is freed after it. */
    void (*done)(struct job *job);

    struct server *server;
    struct settings *settings; /* both held until the job is freed */
    struct schema *schema;
    dimid_status status;
    dimid_error error;
    struct job *prev, *next;
};

struct workers;

MUST_CHECK dimid_status workers_start(struct event_base *loop, size_t count,
                                      struct workers **started, dimid_error *err);

/* Takes over a job from calloc. */
void workers_submit(struct workers *workers, struct job *job);

/* Waits for the jobs that run, and cancels the others. Their `done` must submit no more. */
void workers_stop(struct workers **stopped);

/* Opens a connection as a worker does. */
MUST_CHECK dimid_status worker_connect(struct db *db, const struct config *config,
                                       dimid_error *err);
