/* Finding a file's header, and with it the separator.
 *
 * The first lines are split in each dialect that people use. The header is the line that names the
 * most known fields; on a tie the format's own dialect wins, and then the earlier line. Each line
 * above it must be unlike a row of data, or the file is refused: a row is never taken for a title.
 * With --columns there is no header, and the dialect is the one that gives that many fields. */
#include "client/source/layout.h"

#include "client/source/rejects.h"

#include <glib.h>
#include <inttypes.h>

enum {
    MAX_NAME_SIZE = 255
};

struct search {
    struct source *source;
    const struct file_layout *layout;
    dimid_text text;
    uint64_t first_line;
    struct splitter splitter;

    /* The best so far. */
    struct dialect dialect;
    size_t score;
    uint64_t line;
    bool is_certain;
    char rival; /* another separator that fits --columns just as well */
};

static void search_free(struct search *search)
{
    splitter_free(&search->splitter);
}

static dimid_status restart(struct search *search, const struct dialect *dialect, dimid_error *err)
{
    return splitter_start(&search->splitter, dialect, search->text, search->first_line, err);
}

/* A cell as a terminated name, cut if it is too long to be one. */
static const char *name_of(dimid_text cell, char name[MAX_NAME_SIZE + 1])
{
    cell = text_trim(cell);
    g_snprintf(name, MAX_NAME_SIZE + 1, "%.*s", (int)cell.size, cell.data ? cell.data : "");
    return name;
}

static size_t count_filled(const struct row *row)
{
    size_t count = 0;
    for (size_t i = 0; i < row->count; i++)
        count += !text_is_blank(row->cells[i]);
    return count;
}

static size_t count_known(const struct source_request *request, const struct row *row)
{
    size_t count = 0;
    for (size_t i = 0; i < row->count; i++) {
        char name[MAX_NAME_SIZE + 1];
        name_of(row->cells[i], name);
        count += names_have(&request->wanted, name) || names_have(&request->ignored, name) ||
                 strcmp(name, REJECTS_MARK) == 0;
    }
    return count;
}

static bool has_space_after_each_separator(const struct dialect *dialect, const struct row *row)
{
    dimid_text rest = row->raw;
    dimid_text piece;
    text_split(&rest, dialect->separator, &piece);
    bool has_one = false;
    while (text_split(&rest, dialect->separator, &piece)) {
        if (piece.size && piece.data[0] != ' ')
            return false;
        has_one |= piece.size > 0;
    }
    return has_one;
}

/* An open quote ends the search quietly: it is text in another dialect, or reading will meet it. */
static bool next_row(struct search *search, struct row *row)
{
    dimid_error ignored;
    return splitter_has_more(&search->splitter) &&
           splitter_next(&search->splitter, row, &ignored) == DIMID_OK;
}

static void look_for_header(struct search *search, const struct dialect *dialect)
{
    const struct source_request *request = &search->source->request;
    for (struct row row; !search->is_certain && next_row(search, &row);) {
        size_t score = count_known(request, &row);
        if (score <= search->score)
            continue;
        search->dialect = *dialect;
        search->dialect.is_padded &= has_space_after_each_separator(dialect, &row);
        search->score = score;
        search->line = row.line;
        search->is_certain = score >= 2 && score == count_filled(&row);
    }
}

/* The lines vote, since some may be malformed. */
static void look_for_width(struct search *search, const struct dialect *dialect)
{
    size_t width = search->source->request.options->columns.count;
    size_t score = 0;
    for (struct row row; next_row(search, &row);)
        score += row.count == width;
    search->is_certain = width == 1;
    if (score > search->score) {
        search->dialect = *dialect;
        search->score = score;
        search->rival = '\0';
    } else if (score && score == search->score && dialect->separator != search->dialect.separator) {
        search->rival = dialect->separator;
    }
}

static dimid_status parse_separator(const char *given, char *separator, dimid_error *err)
{
    bool is_tab = strcmp(given, "\\t") == 0 || text_is_word(text_of(given), "tab");
    *separator = (char)(is_tab ? '\t' : *given);
    if (!is_tab && (strlen(given) != 1 || *given & 0x80 || strchr("\"\\\r\n", *given)))
        return fail(err, DIMID_USAGE, "--separator takes one ASCII character or 'tab', not '%s'",
                    given);
    return DIMID_OK;
}

static bool has_columns(const struct search *search)
{
    return search->source->request.options->columns.count && !search->layout->is_rejects;
}

/* Whether a line ends in LF alone. The last does not count: a missing end is supplied as LF. */
static bool has_bare_lf(dimid_text lines)
{
    for (dimid_text line; text_split(&lines, '\n', &line) && lines.size;)
        if (line.size && line.data[line.size - 1] != '\r' && line.data[line.size - 1] != '\\')
            return true;
    return false;
}

static struct dialect dialect_of(const struct search *search, enum source_format format,
                                 char separator)
{
    enum source_escapes escapes = search->source->request.options->escapes;
    if (format == FORMAT_CSV || (format == FORMAT_HIVE && escapes == ESCAPES_AUTO))
        escapes = ESCAPES_OFF;
    char line_end = search->layout->dialect.line_end;
    bool unescapes = escapes == ESCAPES_ON || (escapes == ESCAPES_AUTO && has_columns(search));
    bool cr_may_be_text = unescapes && line_end == '\n' && has_bare_lf(search->text);
    return (struct dialect){separator,
                            line_end,
                            .has_quotes = format == FORMAT_CSV,
                            .may_be_dump = has_columns(search),
                            .cr_may_be_text = cr_may_be_text,
                            .escapes = escapes};
}

static dimid_status try_dialect(struct search *search, struct dialect dialect, dimid_error *err)
{
    if (search->is_certain)
        return DIMID_OK;
    dialect.is_padded = !has_columns(search) && dialect.separator != ' ';
    TRY(restart(search, &dialect, err));
    (has_columns(search) ? look_for_width : look_for_header)(search, &dialect);
    return DIMID_OK;
}

static dimid_status choose_dialect(struct search *search, dimid_error *err)
{
    static const struct {
        enum source_format format;
        char separator;
    } usual[] = {{FORMAT_CSV, ','}, {FORMAT_TSV, '\t'}, {FORMAT_HIVE, '\1'},
                 {FORMAT_CSV, ';'}, {FORMAT_CSV, '\t'}, {FORMAT_CSV, '|'}};

    enum source_format format = search->layout->format;
    const char *given =
        search->layout->is_rejects ? NULL : search->source->request.options->separator;
    char own = usual[format - FORMAT_CSV].separator;
    if (given)
        TRY(parse_separator(given, &own, err));
    search->dialect = dialect_of(search, format, own);
    TRY(try_dialect(search, search->dialect, err));
    /* Text is full of commas, but a tab or 0x01 is there for a reason. */
    search->is_certain |= has_columns(search) && format != FORMAT_CSV &&
                          memchr(search->text.data, own, search->text.size);
    /* A .csv with tabs keeps its quotes, so the format's other separators come first. */
    for (int is_foreign = 0; is_foreign <= 1 && !given; is_foreign++)
        for (size_t i = 0; i < COUNT_OF(usual); i++)
            if ((usual[i].format != format) == is_foreign &&
                memchr(search->text.data, usual[i].separator, search->text.size))
                TRY(try_dialect(search, dialect_of(search, usual[i].format, usual[i].separator),
                                err));
    return DIMID_OK;
}

static dimid_status refuse_headless(const struct search *search, dimid_error *err)
{
    dimid_text start = text_trim(search->text);
    const char *advice = "--columns names the fields of a file that has none";
    if (start.data[0] == '{' || start.data[0] == '[')
        advice = "--format jsonl reads JSON Lines";
    else if (memchr(start.data, '\0', start.size) || !text_is_utf8(start))
        advice = "it is not UTF-8 text, and may need --encoding";
    if (search->source->request.learns_fields && search->source->request.wanted.count == 0)
        return fail(err, DIMID_USAGE,
                    "nothing tells a header from a row: name one field with --type NAME=TYPE, or "
                    "all with --columns");
    AUTO(buf_free) struct buf list = {0};
    return fail(err, DIMID_BAD_DATA, "there is no header: %s. No line at the top names any of: %s",
                advice, source_list_wanted(search->source, &list));
}

static bool is_title(const struct row *row, size_t width)
{
    size_t filled = count_filled(row);
    if (filled == 0 || (row->raw.size == 5 && memcmp(row->raw.data, "sep=", 4) == 0))
        return true;
    dimid_text first = text_trim(row->cells[0]);
    bool is_words = first.size && memchr(first.data, ' ', first.size);
    bool is_figure = first.size && g_ascii_isdigit(first.data[0]);
    if (row->count < width)
        return filled <= 2 && (is_words || !is_figure);
    /* Spreadsheets fill a title's line up with separators. Words set it apart from a row. */
    return width > 1 && filled == 1 && is_words && !is_figure;
}

/* Leaves the splitter after the header. */
static dimid_status take_header(struct search *search, struct row *header, uint64_t *skipped,
                                dimid_error *err)
{
    TRY(restart(search, &search->dialect, err));
    do
        TRY(splitter_next(&search->splitter, header, err));
    while (header->line < search->line && splitter_has_more(&search->splitter));
    size_t width = header->count;
    uint64_t line = header->line;

    TRY(restart(search, &search->dialect, err));
    for (;; ++*skipped) {
        TRY(splitter_next(&search->splitter, header, err));
        if (header->line == line)
            return DIMID_OK;
        if (!is_title(header, width))
            return fail(err, DIMID_BAD_DATA,
                        "line %" PRIu64 " may be data, but stands above the header on line %" PRIu64
                        "; --skip-lines %" PRIu64 " passes over all that is above it",
                        header->line, line, line - 1);
    }
}

/* A line that spells out --columns is a header all the same. */
static bool repeats_columns(const struct names *columns, const struct row *row)
{
    size_t matches = 0;
    for (size_t i = 0; i < row->count && row->count == columns->count; i++) {
        char name[MAX_NAME_SIZE + 1];
        if (strcmp(columns->items[i], "-") == 0)
            continue;
        if (!name_equal(columns->items[i], name_of(row->cells[i], name)))
            return false;
        matches++;
    }
    return matches >= 2;
}

static dimid_status name_column(struct source *source, struct file_layout *layout, size_t column,
                                const char *name, bool *has, dimid_error *err)
{
    size_t *field = &layout->fields[column];
    if (!*name) {
        g_autofree char *place = g_strdup_printf("column%zu", column + 1);
        bool is_ignored =
            source->request.ignore_others || names_have(&source->request.ignored, place);
        *field = is_ignored ? NO_NAME : NAMELESS;
        return DIMID_OK;
    }
    TRY(source_find_field(source, name, field, err));
    if (*field == NO_NAME)
        return DIMID_OK;
    if (has[*field])
        return fail(err, DIMID_BAD_DATA, "two columns are named '%s'", name);
    has[*field] = true;
    return DIMID_OK;
}

static const char *header_name(const struct file_layout *layout, const struct row *header,
                               size_t column, char copy[MAX_NAME_SIZE + 1])
{
    const char *name = name_of(header->cells[column], copy);
    return name + (layout->is_rejects && *name == '\'');
}

/* Takes the names from `header`, or if that is NULL from --columns. */
static dimid_status name_columns(struct source *source, const struct row *header,
                                 struct file_layout *layout, dimid_error *err)
{
    const struct names *columns = &source->request.options->columns;
    char copy[MAX_NAME_SIZE + 1];
    size_t first = layout->is_rejects ? REJECTS_OWN_COLUMNS : 0;
    for (size_t i = first; header && i < header->count; i++)
        TRY(source_learn(source, header_name(layout, header, i, copy), err));
    layout->width = header ? header->count : columns->count;
    layout->fields = ARENA_NEW(&source->arena, size_t, layout->width);
    bool *has = ARENA_NEW(&source->arena, bool, source->request.wanted.count);
    if (!layout->fields || !has)
        return fail_memory(err);
    if (layout->is_rejects && layout->width < REJECTS_OWN_COLUMNS)
        return fail(err, DIMID_BAD_DATA, "a file of rejects must keep its first four columns");
    for (size_t i = 0; i < layout->width; i++) {
        const char *name = header ? header_name(layout, header, i, copy) : columns->items[i];
        layout->fields[i] = NO_NAME;
        if (header ? i >= first : strcmp(name, "-") != 0)
            TRY(name_column(source, layout, i, name, has, err));
    }
    return source_agree(source, has, err);
}

dimid_status layout_find(struct source *source, dimid_text start, uint64_t line,
                         struct file_layout *layout, struct preamble *preamble, dimid_error *err)
{
    AUTO(search_free) struct search search = {source, layout, start, line};
    TRY(choose_dialect(&search, err));
    layout->dialect = search.dialect;
    *preamble = (struct preamble){0};

    struct row header;
    if (search.rival)
        return fail(err, DIMID_BAD_DATA,
                    "both '%c' and '%c' could part its fields: give --separator",
                    search.dialect.separator, search.rival);
    if (has_columns(&search)) {
        TRY(name_columns(source, NULL, layout, err));
        TRY(restart(&search, &search.dialect, err));
        if (!next_row(&search, &header) ||
            !repeats_columns(&source->request.options->columns, &header))
            return DIMID_OK;
    } else {
        if (search.score == 0)
            return refuse_headless(&search, err);
        TRY(take_header(&search, &header, &preamble->skipped, err));
        TRY(name_columns(source, &header, layout, err));
    }
    preamble->size = search.splitter.at;
    preamble->lines = search.splitter.line - line;
    return DIMID_OK;
}
