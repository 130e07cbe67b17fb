#include "client/writer/part.h"
#include "client/writer/state.h"
#include "common/file.h"
#include "common/text.h"

#include <fcntl.h>
#include <glib.h>
#include <unistd.h>
#include <xxhash.h>

enum {
    BYTES_PER_LINE = 48 * 1024,
    MAX_PARTS = 1000000
};

struct output {
    int fd;
    uint64_t checksum; /* of every line so far */
    struct buf line;
};

dimid_status part_number_parse(const char *text, struct part_number *number, dimid_error *err)
{
    g_auto(GStrv) halves = g_strsplit(text, "/", 2);
    if (g_strv_length(halves) == 2 &&
        g_ascii_string_to_unsigned(halves[1], 10, 1, MAX_PARTS, &number->count, NULL) &&
        g_ascii_string_to_unsigned(halves[0], 10, 1, number->count, &number->index, NULL))
        return DIMID_OK;
    return fail(err, DIMID_USAGE, "--part %s is not like 3/8: from 1 to a count of at most %d",
                text, MAX_PARTS);
}

dimid_status part_check_options(const struct load_options *options, dimid_error *err)
{
    if (!options->prepare && (options->part || options->output))
        return fail(err, DIMID_USAGE, "--part and --output go with --prepare");
    if (options->prepare && options->id)
        return fail(err, DIMID_USAGE, "a part has no --id; give it to `dimid publish`");
    return options->part ? part_number_parse(options->part, &(struct part_number){0}, err)
                         : DIMID_OK;
}

uint64_t part_checksum(uint64_t before, dimid_text word, dimid_text value)
{
    return XXH3_64bits_withSeed(value.data, value.size,
                                XXH3_64bits_withSeed(word.data, word.size, before));
}

static dimid_status put(struct output *out, const char *word, dimid_text value, dimid_error *err)
{
    g_autofree char *encoded = g_base64_encode((const guchar *)value.data, value.size);
    out->checksum = part_checksum(out->checksum, text_of(word), value);
    out->line.size = 0;
    buf_string(&out->line, word);
    buf_byte(&out->line, ' ');
    buf_string(&out->line, encoded);
    buf_byte(&out->line, '\n');
    TRY(buf_check(&out->line, err));
    return file_write(out->fd, buf_text(&out->line), "the part", err);
}

static dimid_status put_each(struct output *out, const char *word, const struct names *names,
                             dimid_error *err)
{
    for (size_t i = 0; i < names->count; i++)
        if (names->items[i])
            TRY(put(out, word, text_of(names->items[i]), err));
    return DIMID_OK;
}

/* Entries run on from line to line, so that no line is long however large a row is. */
static dimid_status put_entries(struct output *out, const char *word, const struct spool *entries,
                                dimid_error *err)
{
    AUTO(spool_reader_free) struct spool_reader reader = spool_read(entries);
    AUTO(buf_free) struct buf bytes = {0};
    for (bool more = true; more;) {
        struct entry entry;
        TRY(spool_next(&reader, &entry, err));
        more = entry.key.data != NULL;
        if (more)
            entry_append(&bytes, &(struct entry){entry.key, entry.value});
        TRY(buf_check(&bytes, err));
        if (more && bytes.size < BYTES_PER_LINE)
            continue;
        for (size_t at = 0; at < bytes.size; at += BYTES_PER_LINE)
            TRY(put(out, word,
                    (dimid_text){bytes.data + at, size_min(bytes.size - at, BYTES_PER_LINE)}, err));
        bytes.size = 0;
    }
    return DIMID_OK;
}

static dimid_status put_target(struct output *out, const dimid_target *target, dimid_error *err)
{
    AUTO(buf_free) struct buf layout = {0};
    layout_describe_types(&target->plan.layout, &layout);
    TRY(buf_check(&layout, err));
    TRY(put(out, "table", text_of(target->name), err));
    TRY(put_each(out, "option", &target->given, err));
    TRY(put_each(out, "field", &target->fields, err));
    if (target->plan.layout.overwrites)
        TRY(put(out, "overwrite", text_of("yes"), err));
    TRY(put(out, "layout", buf_text(&layout), err));
    return put_entries(out, "rows", target->feed.rows, err);
}

static dimid_status put_part(struct output *out, const dimid_writer *writer,
                             const struct load *load, dimid_error *err)
{
    const struct load_options *options = &writer->options;
    TRY(put(out, PART_START, text_of(PART_VERSION), err));
    TRY(put(out, "nonce", (dimid_text){load->nonce, NONCE_SIZE}, err));
    TRY(put(out, "number", text_of(options->part), err));
    TRY(put(out, "to", text_of(options->to), err));
    TRY(put(out, "step", writer->step.definition, err));
    if (load->catalog)
        TRY(put(out, "warehouse", text_of(load->catalog->warehouse_id), err));
    for (size_t i = 0; i < writer->target_count; i++)
        if (writer->targets[i]->rows)
            TRY(put_target(out, writer->targets[i], err));
    TRY(put_entries(out, "members", load->members, err));

    XXH64_canonical_t checksum;
    XXH64_canonicalFromHash(&checksum, out->checksum);
    return put(out, "end", (dimid_text){(const char *)&checksum, sizeof(checksum)}, err);
}

dimid_status part_write(dimid_writer *writer, const struct load *load, dimid_error *err)
{
    const char *path = writer->options.output;
    struct output out = {path ? open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)
                              : STDOUT_FILENO};
    if (out.fd < 0)
        return fail_errno(err, DIMID_FAILED, "cannot write %s", path);
    dimid_status status = put_part(&out, writer, load, err);
    buf_free(&out.line);
    if (path && close(out.fd) != 0 && status == DIMID_OK)
        return fail_errno(err, DIMID_FAILED, "cannot write %s", path);
    return status;
}
