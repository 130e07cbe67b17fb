/* Computes a job from events, and hands the result to a writer.
 *
 *     job_run_open, job_run_compute, dimid_writer_commit, job_run_close */
#pragma once

#include "client/job/publish.h"

/* Either function may be NULL. */
struct job_hooks {
    void *context;
    /* With this, bad lines are handed over and the good ones count. It is called from any thread,
     * but from one at a time. `fields` are those of the job. */
    dimid_status (*reject)(void *context, const char *input, const struct record *record,
                           const char *reason, const dimid_text *fields, dimid_error *err);
    /* Called often, on the caller's thread. A failure stops the run. */
    dimid_status (*tick)(void *context, dimid_error *err);
};

/* All of it must outlive the run. */
struct job_request {
    const struct job *job;
    struct job_days days;
    struct job_input input;
    bool is_task; /* it sees a share of the events only */
    struct job_hooks hooks;
};

/* read = counted + blank + unmatched + outside + rejected */
struct job_counts {
    uint64_t read;
    uint64_t counted;
    uint64_t blank;     /* filtered: the time or a required field is blank */
    uint64_t unmatched; /* filtered: by a `where` under [events] */
    uint64_t outside;   /* filtered: not on one of the days */
    uint64_t rejected;
    int32_t first_outside, last_outside; /* the days that those span */
};

struct job_run;

/* Checks the job against the warehouse and the input's fields, and sets up `writer`, which must
 * be configured, have no target yet, and outlive the run. */
MUST_CHECK dimid_status job_run_open(const struct job_request *request, dimid_writer *writer,
                                     struct job_run **run, dimid_error *err);

/* Valid as long as the run. */
struct source *job_run_source(const struct job_run *run);

/* Reads all events on all cores, and adds the result's `rows` to the writer. */
MUST_CHECK dimid_status job_run_compute(struct job_run *run, struct job_counts *counts,
                                        uint64_t *rows, dimid_error *err);

/* After the writer's commit. */
void job_run_close(struct job_run **run);
