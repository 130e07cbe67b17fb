/* Running totals: a key's opening total, plus a measure on every published day since. */
#pragma once

#include "client/job/facts.h"

/* The table of published days: a row for each table, measure and day, with the day's events. */
#define DAYS_TABLE "dimid_days"

/* One total column of one table. */
struct total {
    struct db *db;
    const struct facts *facts;
    size_t measure;
    const char *dates; /* from facts_dates */
};

/* Fails if `first` lies before the opening of one of the table's totals. */
MUST_CHECK dimid_status totals_check_opening(struct db *db, const struct facts *facts,
                                             int32_t first, dimid_error *err);

/* Fails if a total that is not in use yet would pass over totals stored before the day `first`. */
MUST_CHECK dimid_status total_check_history(const struct total *total, const char *first,
                                            dimid_error *err);

/* Records each key's last total as its opening. Does nothing if the total is in use already. */
MUST_CHECK dimid_status total_open(const struct total *total, dimid_error *err);

/* Works the total out again for every published day from `first` on, once the days `first` to
 * `last` have changed. Days before the opening are left as they are. Appends ",LITERAL" to
 * `touched` for each day that it rewrites. */
MUST_CHECK dimid_status total_update(const struct total *total, int32_t first, int32_t last,
                                     struct buf *touched, dimid_error *err);
