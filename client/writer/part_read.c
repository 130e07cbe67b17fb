/* Turns parts back into targets with rows. Each table is planned again from the options and fields
 * that the part carries, and must come out as it did for the task. Rows go through the same sorter
 * as a local load's; nothing is written before every part has proved whole. */
#include "client/writer/part.h"
#include "client/writer/state.h"
#include "common/text.h"

#include <glib.h>
#include <inttypes.h>
#include <stdlib.h>
#include <xxhash.h>

struct parts {
    dimid_writer *writer;
    struct interner nonces, numbers;
    uint64_t expected; /* how many parts there are, if they say */
    struct buf step;
    struct interner layouts; /* numbered as the writer's targets are */

    /* The part being read. */
    const char *input; /* NULL between parts */
    uint64_t checksum;
    struct buf value;
    struct buf entries; /* the start of one that a later line completes */

    /* The table being read. */
    struct arena arena;
    struct heading {
        const char *table;
        struct names options, fields;
        bool overwrites;
    } heading;
    dimid_target *target;
};

static bool is_first(const struct parts *parts)
{
    return interner_count(&parts->nonces) == 1;
}

static dimid_status damaged(dimid_error *err)
{
    return fail(err, DIMID_BAD_DATA, "the part is damaged");
}

static dimid_status on_start(struct parts *parts, const char *version, dimid_error *err)
{
    (void)parts;
    if (strcmp(version, PART_VERSION) != 0)
        return fail(err, DIMID_BAD_DATA,
                    "the part has version %s; this dimid reads version " PART_VERSION, version);
    return DIMID_OK;
}

static dimid_status add_once(struct interner *seen, dimid_text text, const char *problem,
                             dimid_error *err)
{
    size_t count = interner_count(seen);
    size_t number = 0;
    TRY(intern(seen, text, &number, err));
    return number == count ? DIMID_OK : fail(err, DIMID_BAD_DATA, "%s", problem);
}

static dimid_status on_nonce(struct parts *parts, const char *nonce, dimid_error *err)
{
    return add_once(&parts->nonces, (dimid_text){nonce, parts->value.size},
                    "this part is given twice", err);
}

static dimid_status on_number(struct parts *parts, const char *text, dimid_error *err)
{
    struct part_number number = {0};
    if (*text)
        TRY(part_number_parse(text, &number, err));
    if (!is_first(parts) && number.count != parts->expected)
        return fail(err, DIMID_BAD_DATA, "the parts disagree on how many there are");
    parts->expected = number.count;
    if (!*text)
        return DIMID_OK;
    return add_once(&parts->numbers,
                    (dimid_text){(const char *)&number.index, sizeof(number.index)},
                    "another part has the same number: one is from another attempt or job", err);
}

static dimid_status on_to(struct parts *parts, const char *url, dimid_error *err)
{
    const char *ours = parts->writer->options.to;
    if (is_first(parts) && !ours && *url)
        return dimid_writer_set(parts->writer, "to", url, err);
    if (strcmp(url, ours ? ours : "") != 0)
        return fail(err, DIMID_BAD_DATA, "the part was prepared with another --to");
    return DIMID_OK;
}

static dimid_status on_step(struct parts *parts, const char *definition, dimid_error *err)
{
    if (is_first(parts))
        buf_append(&parts->step, definition, parts->value.size);
    TRY(buf_check(&parts->step, err));
    if (!text_equal(buf_text(&parts->step), buf_text(&parts->value)))
        return fail(err, DIMID_BAD_DATA, "the parts come from different jobs or days");
    return writer_start(parts->writer, err);
}

static dimid_status on_warehouse(struct parts *parts, const char *id, dimid_error *err)
{
    const struct catalog *catalog = NULL;
    TRY(writer_catalog(parts->writer, &catalog, err));
    if (strcmp(id, catalog->warehouse_id) != 0)
        return fail(err, DIMID_USAGE, "the part holds the ids of a different warehouse (%s)", id);
    return DIMID_OK;
}

static dimid_status on_table(struct parts *parts, const char *name, dimid_error *err)
{
    arena_free(&parts->arena);
    parts->target = NULL;
    parts->heading = (struct heading){arena_copy(&parts->arena, text_of(name))};
    return parts->heading.table ? DIMID_OK : fail_memory(err);
}

static dimid_status on_option(struct parts *parts, const char *option, dimid_error *err)
{
    return names_add(&parts->heading.options, &parts->arena, text_of(option), err);
}

static dimid_status on_field(struct parts *parts, const char *field, dimid_error *err)
{
    return names_add(&parts->heading.fields, &parts->arena, text_of(field), err);
}

static dimid_status on_overwrite(struct parts *parts, const char *yes, dimid_error *err)
{
    (void)yes, (void)err;
    parts->heading.overwrites = true;
    return DIMID_OK;
}

static dimid_status add_target(struct parts *parts, const char *layout, dimid_error *err)
{
    const struct heading *heading = &parts->heading;
    dimid_target *target = NULL;
    TRY(dimid_writer_target(parts->writer, heading->table, &target, err));
    TRY(target_replay(target, &heading->options, err));
    if (heading->overwrites)
        TRY(target_overwrite(target, err));
    TRY(dimid_target_fields(target, heading->fields.items, heading->fields.count, err));

    AUTO(buf_free) struct buf ours = {0};
    layout_describe_types(&target->plan.layout, &ours);
    if (strcmp(buf_terminated(&ours), layout) != 0)
        return fail(err, DIMID_BAD_DATA, "%s has changed since the part was prepared",
                    heading->table);
    return DIMID_OK;
}

static dimid_status on_layout(struct parts *parts, const char *layout, dimid_error *err)
{
    size_t number = 0;
    if (!parts->heading.table)
        return damaged(err);
    TRY(intern(&parts->layouts, text_of(layout), &number, err));
    if (number == parts->writer->target_count)
        TRY(add_target(parts, layout, err));
    parts->target = parts->writer->targets[number];
    return dimid_target_locate(parts->target, parts->input, 1, err);
}

/* Adds the entries that this line completes: rows of `target`, or else members. */
static dimid_status add_entries(struct parts *parts, dimid_target *target, dimid_error *err)
{
    struct sorter *sorter = target ? target->rows : parts->writer->members;
    if (!sorter)
        return damaged(err);
    buf_append(&parts->entries, parts->value.data, parts->value.size);
    TRY(buf_check(&parts->entries, err));
    dimid_text rest = buf_text(&parts->entries);
    for (struct entry entry; entry_take(&rest, &entry);) {
        entry.origin = target ? ++target->origin : 0;
        parts->writer->summary.read += target != NULL;
        TRY(sorter_add(sorter, &entry, err));
    }
    if (rest.size < parts->entries.size)
        memmove(parts->entries.data, rest.data, rest.size);
    parts->entries.size = rest.size;
    return DIMID_OK;
}

static dimid_status on_rows(struct parts *parts, const char *bytes, dimid_error *err)
{
    (void)bytes;
    return parts->target ? add_entries(parts, parts->target, err) : damaged(err);
}

static dimid_status on_members(struct parts *parts, const char *bytes, dimid_error *err)
{
    (void)bytes;
    return add_entries(parts, NULL, err);
}

static dimid_status on_end(struct parts *parts, const char *checksum, dimid_error *err)
{
    XXH64_canonical_t ours;
    XXH64_canonicalFromHash(&ours, parts->checksum);
    if (parts->entries.size || parts->value.size != sizeof(ours) ||
        memcmp(checksum, &ours, sizeof(ours)) != 0)
        return fail(err, DIMID_BAD_DATA,
                    "the part is damaged: lines are missing, changed or out of order");
    parts->input = NULL;
    parts->target = NULL;
    parts->checksum = 0;
    return DIMID_OK;
}

static const struct {
    const char *word;
    dimid_status (*take)(struct parts *parts, const char *value, dimid_error *err);
} words[] = {
    {"rows", on_rows},           {"members", on_members}, {PART_START, on_start},
    {"nonce", on_nonce},         {"number", on_number},   {"to", on_to},
    {"step", on_step},           {"table", on_table},     {"option", on_option},
    {"warehouse", on_warehouse}, {"field", on_field},     {"overwrite", on_overwrite},
    {"layout", on_layout},       {"end", on_end},
};

static dimid_status take_line(struct parts *parts, dimid_text word, dimid_text encoded,
                              dimid_error *err)
{
    parts->value.size = 0;
    char *bytes = buf_reserve(&parts->value, encoded.size + 4);
    if (!bytes)
        return fail_memory(err);
    if (encoded.size)
        parts->value.size = g_base64_decode_step(encoded.data, encoded.size, (guchar *)bytes,
                                                 &(gint){0}, &(guint){0});

    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (!text_equal(word, text_of(words[i].word)))
            continue;
        TRY(words[i].take(parts, buf_terminated(&parts->value), err));
        if (parts->input)
            parts->checksum = part_checksum(parts->checksum, word, buf_text(&parts->value));
        return DIMID_OK;
    }
    return damaged(err);
}

static dimid_status check_ended(const struct parts *parts, dimid_error *err)
{
    return parts->input ? fail(err, DIMID_BAD_DATA, "%s: the part is truncated", parts->input)
                        : DIMID_OK;
}

dimid_status parts_add_line(struct parts *parts, const char *input, uint64_t number,
                            dimid_text line, dimid_error *err)
{
    dimid_text encoded = text_trim(line); /* Hadoop Streaming ends each line with a tab */
    dimid_text word = {"", 0};
    text_split(&encoded, ' ', &word);
    if (text_equal(word, text_of(PART_START))) {
        TRY(check_ended(parts, err));
        parts->input = arena_copy(&parts->writer->arena, text_of(input));
        if (!parts->input)
            return fail_memory(err);
    }
    if (!parts->input)
        return fail(err, DIMID_BAD_DATA, "%s:%" PRIu64 ": this is not the output of --prepare",
                    input, number);
    if (take_line(parts, word, encoded, err) != DIMID_OK)
        return error_context(err, "%s:%" PRIu64, input, number);
    return DIMID_OK;
}

dimid_status parts_open(dimid_writer *writer, struct parts **parts, dimid_error *err)
{
    *parts = calloc(1, sizeof(**parts));
    if (!*parts)
        return fail_memory(err);
    (*parts)->writer = writer;
    writer->reads_parts = true;
    return DIMID_OK;
}

dimid_status parts_finish(struct parts *parts, dimid_text *step, dimid_error *err)
{
    TRY(check_ended(parts, err));
    if (interner_count(&parts->nonces) == 0)
        return fail(err, DIMID_BAD_DATA, "there are no parts to publish");
    for (uint64_t index = 1; index <= parts->expected; index++)
        if (interner_find(&parts->numbers, (dimid_text){(const char *)&index, sizeof(index)}) ==
            SIZE_MAX)
            return fail(err, DIMID_BAD_DATA, "part %" PRIu64 " of %" PRIu64 " is missing", index,
                        parts->expected);
    *step = buf_text(&parts->step);
    return DIMID_OK;
}

void parts_close(struct parts **parts)
{
    struct parts *closing = *parts;
    if (!closing)
        return;
    interner_free(&closing->nonces);
    interner_free(&closing->numbers);
    interner_free(&closing->layouts);
    buf_free(&closing->step);
    buf_free(&closing->value);
    buf_free(&closing->entries);
    arena_free(&closing->arena);
    free(closing);
    *parts = NULL;
}
