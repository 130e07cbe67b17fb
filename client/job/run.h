/* Computes a job from events, and hands the result to a writer.
 *
 *     job_run_open, job_run_compute, dimid_writer_commit, job_run_close */
#pragma once

#include "client/job/publish.h"

struct job_hooks {
    void *context;
    /* Takes a bad line, as a batch of one, or fails. Called from any thread, one at a time. */
    dimid_status (*reject)(void *context, const struct batch *batch, const char *reason,
                           dimid_error *err);
    /* Called often while events are read, on the caller's thread. */
    void (*progress)(void *context);
};

/* All of it must outlive the run. */
struct job_request {
    const struct job *job;
    struct job_days days;
    struct value_style style;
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
    uint64_t rows;                       /* of the job's tables */
    int32_t first_outside, last_outside; /* the days that those span */
    /* A header lacks this optional field or, where there is none, every event does. */
    bool is_absent[MAX_JOB_FIELDS];
};

struct job_run;

/* Checks the job against the warehouse, and sets up `writer`, which must
 * be configured, have no target yet, and outlive the run. */
MUST_CHECK dimid_status job_run_open(const struct job_request *request, dimid_writer *writer,
                                     struct job_run **run, dimid_error *err);

/* The fields and the time that the source must be opened with. */
struct source_request job_run_wants(const struct job_run *run);

/* Reads all events on all cores, and adds the result's rows to the writer. */
MUST_CHECK dimid_status job_run_compute(struct job_run *run, struct source *source,
                                        struct job_counts *counts, dimid_error *err);

/* After the writer's commit. */
void job_run_close(struct job_run **run);
