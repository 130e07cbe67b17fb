#include "client/job/publish.h"
#include "client/cli/loading.h"
#include "client/writer/part.h"

/* A part's lines come as the one field of a Hive text file, which brings folders and compression.
 */
static dimid_status read_file(struct loading *loading, const char **path, struct parts *parts,
                              dimid_error *err)
{
    const struct names line = {(const char *[]){"line"}, 1};
    const struct source_options options = {.format = FORMAT_HIVE, .columns = line};
    const struct source_request request = {
        writer_config(loading->writer), &options, {path, 1}, line};
    AUTO(source_close) struct source *source = NULL;
    AUTO(reader_close) struct reader *reader = NULL;
    TRY(source_open(&request, &source, err));
    TRY(reader_open(source, &reader, err));

    struct batch batch;
    TRY(reader_next(reader, &batch, err));
    if (batch.count == 0)
        return fail(err, DIMID_BAD_DATA, "%s: the part is empty, so its task did not finish",
                    *path);
    while (batch.count) {
        for (size_t i = 0; i < batch.count; i++)
            TRY(parts_add_line(parts, batch.input, batch.records[i].line, batch.fields[i], err));
        TRY(reader_next(reader, &batch, err));
    }
    return DIMID_OK;
}

static dimid_status run(struct cli *cli, dimid_error *err)
{
    AUTO(job_step_free) struct job_step *step = NULL;
    AUTO(loading_free) struct loading loading = {0};
    TRY(loading_create(&loading, cli, err));
    TRY(cli_parse(cli, (struct option_group[]){writer_options(loading.writer), {0}}, err));
    const struct load_options *options = writer_settings(loading.writer);
    if (!options->id && !options->dry_run && !options->prepare)
        return fail(err, DIMID_USAGE,
                    "publish needs an --id, such as orders/2027-01-02, so that a job that is "
                    "submitted again is not applied twice");
    TRY(loading_start(&loading, err));

    AUTO(parts_close) struct parts *parts = NULL;
    struct names files = cli->arguments;
    TRY(parts_open(loading.writer, &parts, err));
    for (size_t i = 0; i < files.count; i++)
        TRY(read_file(&loading, &files.items[i], parts, err));
    dimid_text definition;
    TRY(parts_finish(parts, &definition, err));
    if (definition.size)
        TRY(job_attach(loading.writer, definition, &step, err));
    TRY(loading_commit(&loading, DIMID_OK, err));

    const dimid_summary *summary = &loading.summary;
    const struct tally tallies[] = {
        {"read", summary->read}, {"written", summary->written}, {"merged", summary->merged}};
    loading_summarise(&loading, "parts", tallies, COUNT_OF(tallies));
    return DIMID_OK;
}

const struct command publish_command = {
    .name = "publish",
    .arguments = "--id ID PART...",
    .summary = "Merge the parts that --prepare made, and write them in one transaction",
    .details = "A PART is a file, a folder of them, or - for standard input. A part that is cut\n"
               "short, damaged, given twice or, if they are numbered, missing is an error.\n\n"
               "  dimid load orders a.tsv --add amount --prepare --part 1/2 -o parts/a\n"
               "  dimid load orders b.tsv --add amount --prepare --part 2/2 -o parts/b\n"
               "  dimid publish --id orders/2027-01-02 parts/\n",
    .min_arguments = 1,
    .max_arguments = SIZE_MAX,
    .run = run,
};
