/* The combined, sorted rows of one table on their way into a sink, and those that it refuses.
 * A row is known by its position among them. */
#pragma once

#include "client/combine/row.h"
#include "client/combine/spool.h"

struct refusal {
    uint64_t position;
    const char *reason;
};

struct feed {
    const struct layout *layout;
    const struct spool *rows;
    uint64_t count;

    /* For the sink to call now and then, on the writer's thread, with how far it has come. */
    void (*progress)(void *context, const struct feed *feed, uint64_t position);
    void *context;

    struct buf refusals; /* of struct refusal: those of this try that are not yet reported */
    struct buf settled;  /* of uint64_t: positions reported as refused, sorted; cursors skip them */
    uint64_t allowance;  /* how many more may be refused */
    struct arena reasons;
};

/* Notes that the row at `position` cannot be written; once for each row. Fails with
 * DIMID_BAD_DATA past the allowance, and the writer then reports which lines those were. */
MUST_CHECK dimid_status feed_refuse(struct feed *feed, uint64_t position, const char *reason,
                                    dimid_error *err);

static inline uint64_t feed_refused(const struct feed *feed)
{
    return BUF_COUNT(&feed->refusals, struct refusal) + BUF_COUNT(&feed->settled, uint64_t);
}

void feed_free(struct feed *feed);

/* Any one thread may move a cursor while the sink refuses rows on its own. */
struct feed_cursor {
    struct value *values; /* of the current row, valid until the next; NULL at the end */
    uint64_t position;    /* of the current row */

    struct feed *feed;
    struct spool_reader reader;
    struct buf room;
    uint64_t start, passed;
    size_t next_settled;
};

/* Puts the cursor on the first row at or after `start`. Close it even if this fails. */
MUST_CHECK dimid_status feed_open(struct feed *feed, uint64_t start, struct feed_cursor *cursor,
                                  dimid_error *err);
MUST_CHECK dimid_status feed_next(struct feed_cursor *cursor, dimid_error *err);
void feed_close(struct feed_cursor *cursor);
