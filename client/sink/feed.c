#include "client/sink/feed.h"

#include "common/text.h"

#include <stdlib.h>

dimid_status feed_refuse(struct feed *feed, uint64_t position, const char *reason, dimid_error *err)
{
    struct refusal refusal = {position, arena_copy(&feed->reasons, text_of(reason))};
    if (!refusal.reason)
        return fail_memory(err);
    buf_append(&feed->refusals, &refusal, sizeof(refusal));
    TRY(buf_check(&feed->refusals, err));
    if (BUF_COUNT(&feed->refusals, struct refusal) > feed->allowance)
        return fail(err, DIMID_BAD_DATA, "%s", refusal.reason);
    return DIMID_OK;
}

void feed_free(struct feed *feed)
{
    buf_free(&feed->refusals);
    buf_free(&feed->settled);
    arena_free(&feed->reasons);
}

dimid_status feed_open(struct feed *feed, uint64_t start, struct feed_cursor *cursor,
                       dimid_error *err)
{
    *cursor = (struct feed_cursor){.feed = feed, .reader = spool_read(feed->rows), .start = start};
    cursor->values = calloc(feed->layout->count, sizeof(*cursor->values));
    if (!cursor->values)
        return fail_memory(err);
    return feed_next(cursor, err);
}

static bool is_skipped(struct feed_cursor *cursor)
{
    const struct buf *settled = &cursor->feed->settled;
    bool was_refused = cursor->next_settled < BUF_COUNT(settled, uint64_t) &&
                       BUF_ITEMS(settled, uint64_t)[cursor->next_settled] == cursor->position;
    if (was_refused)
        cursor->next_settled++;
    return was_refused || cursor->position < cursor->start;
}

dimid_status feed_next(struct feed_cursor *cursor, dimid_error *err)
{
    const struct feed *feed = cursor->feed;
    struct entry entry;
    do {
        TRY(spool_next(&cursor->reader, &entry, err));
        cursor->position = cursor->passed++;
    } while (entry.key.data && is_skipped(cursor));

    if (!entry.key.data)
        feed_close(cursor);
    else if (!row_decode(feed->layout, &entry, &cursor->room, cursor->values))
        return cursor->room.failed
                   ? fail_memory(err)
                   : fail(err, DIMID_FAILED, "a row of %s is damaged", feed->layout->table->name);
    return DIMID_OK;
}

void feed_close(struct feed_cursor *cursor)
{
    spool_reader_free(&cursor->reader);
    buf_free(&cursor->room);
    free(cursor->values);
    cursor->values = NULL;
}
