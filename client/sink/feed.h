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

    /* Called now and then with the number of rows that a cursor has passed. */
    void (*progress)(void *context, const struct feed *feed, uint64_t position);
    void *context;

    struct buf refusals; /* of struct refusal */
    /* The first so many were reported by an earlier try. They are sorted, and cursors skip them. */
    size_t settled;
    uint64_t allowance; /* how many more may be refused */
    struct arena reasons;
};

/* Notes that the row at `position` cannot be written; once for each row. Fails with
 * DIMID_BAD_DATA past the allowance, and the writer then reports which lines those were. */
MUST_CHECK dimid_status feed_refuse(struct feed *feed, uint64_t position, const char *reason,
                                    dimid_error *err);
void feed_free(struct feed *feed);

struct feed_cursor {
    struct value *values; /* of the current row, valid until the next; NULL at the end */
    uint64_t position;    /* of the current row */

    struct feed *feed;
    struct spool_reader reader;
    uint64_t start, passed;
    size_t next_settled;
};

/* Puts the cursor on the first row at or after `start`. Close it even if this fails. */
MUST_CHECK dimid_status feed_open(struct feed *feed, uint64_t start, struct feed_cursor *cursor,
                                  dimid_error *err);
MUST_CHECK dimid_status feed_next(struct feed_cursor *cursor, dimid_error *err);
void feed_close(struct feed_cursor *cursor);
