/* Asks the server what a collation makes of each text, so that rows are combined exactly where the
 * table's key would take them for the same, and sorted as its index is. */
#include "client/sink/mysql/mysql.h"

#include "common/json.h"

enum {
    MOST_BYTES = 1 << 20,
    LONGEST_VARCHAR = 4000
};

/* A UUID or an address has many spellings. The server's own stands for them all. */
static dimid_status ask_spellings(struct db *db, const struct column *column,
                                  const struct buf *json, struct db_rows *rows, dimid_error *err)
{
    return db_select(db, rows, err,
                     "SELECT n, CAST(v AS %s) FROM JSON_TABLE(%T, '$[*]' COLUMNS"
                     " (n FOR ORDINALITY, v LONGTEXT CHARACTER SET utf8mb4 PATH '$')) j",
                     column->declared, buf_text(json));
}

static dimid_status ask_weights(struct db *db, const struct column *column, const struct buf *json,
                                struct db_rows *rows, dimid_error *err)
{
    AUTO(buf_free) struct buf type = {0};
    AUTO(buf_free) struct buf fits = {0};
    sql_append(&type, column->max_chars <= LONGEST_VARCHAR ? "VARCHAR(%u)" : "LONGTEXT",
               column->max_chars);
    /* What the character set lacks would become a question mark, and so equal to other texts. */
    if (strncmp(column->charset, "utf8", 4) != 0)
        sql_append(&fits,
                   " WHERE CAST(CONVERT(CONVERT(v USING %I) USING utf8mb4) AS BINARY) ="
                   " CAST(v AS BINARY)",
                   column->charset);
    /* A collation that pads also ignores what weighs as a space at the end, such as U+00A0. */
    const char *padding = column_ignores_trailing_spaces(column) ? "' '" : "''";
    return db_select(db, rows, err,
                     "SELECT n, TRIM(TRAILING WEIGHT_STRING(CONVERT(%s USING %I) COLLATE %I)"
                     " FROM WEIGHT_STRING(CONVERT(v USING %I) COLLATE %I)) FROM JSON_TABLE(%T,"
                     " '$[*]' COLUMNS (n FOR ORDINALITY, v %b CHARACTER SET utf8mb4 PATH '$')) j%b",
                     padding, column->charset, column->collation, column->charset,
                     column->collation, buf_text(json), &type, &fits);
}

dimid_status weigh_texts(struct session *session, const struct column *column, dimid_text *texts,
                         size_t count, struct arena *arena, dimid_error *err)
{
    AUTO(buf_free) struct buf json = {0};
    AUTO(db_rows_free) struct db_rows rows = {0};
    size_t most_bytes = size_min(MOST_BYTES, session->max_packet / 4);
    for (size_t first = 0, end = 0; first < count; first = end) {
        json.size = 0;
        do {
            buf_byte(&json, end == first ? '[' : ',');
            json_string(&json, texts[end++]);
        } while (end < count && json.size + texts[end].size < most_bytes);
        buf_byte(&json, ']');
        TRY(buf_check(&json, err));
        TRY((column->collation ? ask_weights : ask_spellings)(&session->db, column, &json, &rows,
                                                              err));

        while (db_next(&rows)) {
            size_t index = first + db_unsigned(&rows, 0) - 1;
            dimid_text weight = db_text(&rows, 1);
            if (!weight.data || index >= end)
                continue;
            texts[index] = (dimid_text){arena_copy(arena, weight), weight.size};
            if (!texts[index].data)
                return fail_memory(err);
        }
    }
    return DIMID_OK;
}
