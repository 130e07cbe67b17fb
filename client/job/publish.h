/* What a job does to the warehouse besides writing its rows. */
#pragma once

#include "client/job/job.h"
#include "client/writer/writer.h"

enum {
    MAX_JOB_DAYS = 10000
};

/* The days that a run replaces. */
struct job_days {
    int32_t first, last;
    bool allow_empty; /* a day may have no event at all */
    bool force;       /* a day may lie before a total's opening, or after unadopted totals */
};

static inline size_t job_day_count(const struct job_days *days)
{
    return (size_t)(days->last - days->first) + 1;
}

/* Appends the definition of the step that publishes these days of `job`. */
void job_define(const struct job *job, const struct job_days *days, struct buf *definition);

struct job_step;

/* Gives `writer` the step that `definition` describes, as a part of `dimid run --prepare` carries
 * it. Call it before the commit, and free the step after the writer's last call, even if this
 * fails. */
MUST_CHECK dimid_status job_attach(dimid_writer *writer, dimid_text definition,
                                   struct job_step **step, dimid_error *err);
void job_step_free(struct job_step **step);

/* The refusal of a day without events. `details` follows the day in the message. */
dimid_status job_refuse_empty(int32_t day, const char *details, dimid_error *err);

/* For an adopted warehouse: records each key's last total as the opening of the shipped jobs'
 * running totals, which go on from the day after. Passes over a table that is missing, holds no
 * totals, or was opened or published before, so it is safe to repeat. dimid's own tables must
 * exist, and no transaction may be open. */
MUST_CHECK dimid_status job_record_openings(struct db *db, const struct config *config,
                                            dimid_error *err);
