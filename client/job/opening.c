#include "client/job/publish.h"
#include "client/job/totals.h"

/* Asks no more of the table than to hold the total, so that its opening is there once whatever else
 * the job needs has been added. */
static dimid_status open_total(struct db *db, const char *dates, const struct job *job,
                               struct job_table spec, size_t measure, dimid_error *err)
{
    AUTO(arena_free) struct arena arena = {0};
    struct facts facts;
    spec.created = NULL;
    spec.measures = 1U << measure;
    dimid_status status = facts_find_columns(db, job, &spec, &arena, &facts, err);
    if (status == DIMID_NOT_FOUND || status == DIMID_USAGE)
        return DIMID_OK;
    TRY(status);
    TRY(db_exec(db, err, "START TRANSACTION"));
    TRY(total_open(&(struct total){db, &facts, measure, dates}, err));
    return db_exec(db, err, "COMMIT");
}

static dimid_status open_job(struct db *db, const struct config *config, const struct job *job,
                             dimid_error *err)
{
    AUTO(buf_free) struct buf dates = {0};
    facts_dates(config->dimensions, config->dimension_count, &dates);
    TRY(buf_check(&dates, err));
    for (size_t t = 0; t < job->table_count; t++)
        for (size_t m = 0; m < job->measure_count; m++)
            if (has_bit(job->tables[t].measures, m) && job->measures[m].totalled)
                TRY(open_total(db, buf_terminated(&dates), job, job->tables[t], m, err));
    return DIMID_OK;
}

dimid_status job_record_openings(struct db *db, const struct config *config, dimid_error *err)
{
    for (size_t i = 0; job_shipped(i); i++) {
        AUTO(job_free) struct job *job = NULL;
        TRY(job_load(job_shipped(i), &job, err));
        TRY(open_job(db, config, job, err));
    }
    return DIMID_OK;
}
