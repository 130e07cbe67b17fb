/* From rows of CSV, TSV or Hive text to records. */
#include "client/source/layout.h"
#include "client/source/rejects.h"

/* Takes lines for as long as their only marks are the right number of separators and a line end,
 * which is nearly always. Whatever else a line may hold is left to take_row. */
static void take_simple_lines(const struct file_layout *layout, struct splitter *splitter,
                              struct reader *reader)
{
    const char *text = splitter->text.data;
    const char separator = layout->dialect.separator;
    const bool takes_crlf = !layout->dialect.cr_may_be_text;
    const size_t *slots = layout->fields;
    const size_t last = layout->width - 1;
    const size_t wanted = reader->source->request.wanted.count;
    const size_t size = splitter->text.size;
    const uint32_t *mark = splitter->mark;
    size_t at = splitter->at;
    uint64_t line = splitter->line;
    dimid_text *fields = reader_fields(reader);
    struct record *record = &reader->records[reader->count];

    for (; record < reader->records + reader->capacity && at < size; fields += wanted) {
        size_t start = at;
        size_t column = 0;
        for (; column < last && text[mark[column]] == separator; start = mark[column++] + 1)
            if (slots[column] != NO_NAME)
                fields[slots[column]] = (dimid_text){text + start, mark[column] - start};

        size_t end = mark[column];
        size_t has_return = (text[end] == '\r') & takes_crlf;
        bool may_be_empty = (unsigned char)text[at] <= ' ' || text[at] == separator;
        if (column < last || text[end + has_return] != '\n' ||
            (may_be_empty && split_is_empty(&layout->dialect, (dimid_text){text + at, end - at})))
            break;
        if (slots[last] != NO_NAME)
            fields[slots[last]] = (dimid_text){text + start, end - start};
        *record++ = (struct record){.line = line++};
        at = end + has_return + 1;
        mark += last + has_return + 1;
    }
    reader->count = (size_t)(record - reader->records);
    splitter->mark = mark;
    splitter->at = at;
    splitter->line = line;
}

static dimid_text without_guard(dimid_text cell)
{
    return cell.size && cell.data[0] == '\'' ? (dimid_text){cell.data + 1, cell.size - 1} : cell;
}

static const char *width_advice(const struct dialect *dialect, dimid_text line)
{
    if (dialect->escapes != ESCAPES_AUTO)
        return "";
    if (memmem(line.data, line.size, "\t\"", 2) || line.data[0] == '"')
        return "; --format csv reads its quotes as quotes";
    return memchr(line.data, '\\', line.size) ? "; --escapes off reads its backslashes as text"
                                              : "";
}

static void check_row(const struct file_layout *layout, const struct row *row,
                      struct reader *reader)
{
    if (row->problem)
        reader_set_problem(reader, "field %zu %s", row->problem_cell + 1, row->problem);
    if (row->count != layout->width)
        reader_set_problem(reader, "the line has %zu field%s instead of %zu%s", row->count,
                           row->count == 1 ? "" : "s", layout->width,
                           width_advice(&layout->dialect, row->raw));
    struct record *record = &reader->records[reader->count];
    if (record->problem) {
        record->raw = row->raw;
    } else if (layout->is_rejects && !text_is_blank(row->cells[REJECTS_RAW])) {
        /* Its fields were guesses, which must not load until someone has looked at them. */
        reader_set_problem(reader,
                           "the line was malformed: correct its fields, then empty dimid_raw");
        record->raw = without_guard(row->cells[REJECTS_RAW]);
    }
}

static void take_row(const struct file_layout *layout, const struct row *row, struct reader *reader)
{
    reader_start_record(reader, row->line);
    check_row(layout, row, reader);
    dimid_text *fields = reader_fields(reader);
    for (size_t i = 0; i < row->count && i < layout->width; i++) {
        size_t slot = layout->fields[i];
        if (slot < NAMELESS) {
            fields[slot] = layout->is_rejects ? without_guard(row->cells[i]) : row->cells[i];
        } else if (slot == NAMELESS && !text_is_blank(row->cells[i])) {
            reader_set_problem(
                reader, "field %zu has a value but no name; --ignore column%zu passes over it",
                i + 1, i + 1);
            reader->records[reader->count].raw = row->raw;
        }
    }
    reader->count++;
}

dimid_status delimited_read(const struct file_layout *layout, struct splitter *splitter,
                            struct reader *reader, dimid_error *err)
{
    size_t wanted = reader->source->request.wanted.count;
    size_t present = 0;
    bool is_simple =
        !layout->is_rejects && !layout->dialect.is_padded && layout->dialect.line_end == '\n';
    for (size_t i = 0; i < layout->width; i++) {
        present += layout->fields[i] < NAMELESS;
        is_simple &= layout->fields[i] != NAMELESS;
    }
    if (present < wanted)
        memset(reader->fields, 0, reader->capacity * wanted * sizeof(dimid_text));

    for (;;) {
        if (is_simple)
            take_simple_lines(layout, splitter, reader);
        if (reader->count == reader->capacity || !splitter_has_more(splitter))
            return DIMID_OK;
        struct row row;
        TRY(splitter_next(splitter, &row, err));
        if (split_is_empty(&layout->dialect, row.raw))
            reader->source->lines_skipped++;
        else
            take_row(layout, &row, reader);
    }
}
