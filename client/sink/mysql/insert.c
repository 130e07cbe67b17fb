#include "client/sink/mysql/batch.h"
#include "client/sink/mysql/narrow.h"

enum {
    BATCH_BYTES = 1 << 20
};

static bool is_raised_before_matching(unsigned code)
{
    return code == ER_BAD_NULL_ERROR || code == ER_SIGNAL_EXCEPTION ||
           code == MARIADB_CONSTRAINT_FAILED || code == MYSQL_CHECK_VIOLATED;
}

static dimid_status send_batch(struct batch *batch, struct feed *feed, bool *stopped,
                               dimid_error *err)
{
    uint64_t *stopped_at = batch->insertion->stopped_at;
    for (struct narrowing range = narrowing_start(0, batch->count, batch->count); range.size;) {
        unsigned code = 0;
        range.size = batch_step(batch, range.size);
        dimid_status status = batch_send(batch, range.first, range.size, &code, err);
        if (status != DIMID_OK && (status != DIMID_BAD_DATA || !code))
            return status;
        if (stopped_at && is_raised_before_matching(code)) {
            *stopped_at = batch->positions[range.first];
            *stopped = true;
            break;
        }
        if (code && narrowing_shrink(&range))
            continue;
        if (code)
            TRY(feed_refuse(feed, batch->positions[range.first], err->message, err));
        narrowing_advance(&range, !code);
    }
    batch_clear(batch);
    return DIMID_OK;
}

/* What the wire cannot carry never reaches the server to be refused there. */
static bool is_sendable(const struct batch *batch, const struct value *values, size_t size,
                        dimid_error *why)
{
    for (size_t i = 0; i < batch->layout->count; i++) {
        const struct column *column = batch->layout->columns[i].column;
        if (values[i].kind == VALUE_INTEGER &&
            (values[i].integer < column->min || values[i].integer > column->max)) {
            error_set(why, DIMID_BAD_DATA, "column %s: the sum is out of range for %s",
                      column->name, column->declared);
            return false;
        }
    }
    if (size >= batch->session->max_packet)
        error_set(why, DIMID_BAD_DATA, "the row's %zu bytes exceed the server's max_allowed_packet",
                  size);
    return size < batch->session->max_packet;
}

dimid_status insert_rows(struct session *session, struct feed *feed,
                         const struct insertion *insertion, dimid_error *err)
{
    AUTO(batch_close) struct batch batch = {0};
    AUTO(feed_close) struct feed_cursor row = {0};
    TRY(batch_open(&batch, session, feed->layout, insertion, err));
    TRY(feed_open(feed, insertion->start, &row, err));

    size_t most_bytes = size_min(BATCH_BYTES, session->max_packet / 2);
    bool stopped = false;
    while (row.values) {
        dimid_error why;
        size_t size = batch_row_size(&batch, row.values);
        bool sendable = is_sendable(&batch, row.values, size, &why);
        /* Refusals come in order, so none is repeated by whoever goes on from a stop. */
        if (batch.count == batch.capacity || batch.bytes + size > most_bytes || !sendable)
            TRY(send_batch(&batch, feed, &stopped, err));
        if (stopped)
            return DIMID_OK;
        TRY(sendable ? batch_add(&batch, row.values, row.position, err)
                     : feed_refuse(feed, row.position, why.message, err));
        batch.bytes += size;
        TRY(feed_next(&row, err));
    }
    return send_batch(&batch, feed, &stopped, err);
}
