#include "client/job/publish.h"
#include "client/cli/loading.h"
#include "client/source/folder.h"
#include "client/writer/part.h"

/* A part's lines come as the one field of a Hive text file, which brings compression. */
static dimid_status read_file(struct loading *loading, const char **path, struct part_reader *parts,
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

    const char *name = strcmp(*path, STANDARD_INPUT) == 0 ? "standard input" : *path;
    struct batch batch;
    TRY(reader_next(reader, &batch, err));
    if (batch.count == 0)
        return fail(err, DIMID_BAD_DATA, "%s: the part is empty, so its task did not finish", name);
    while (batch.count) {
        for (size_t i = 0; i < batch.count; i++)
            TRY(part_reader_add(parts, name, batch.records[i].line, batch.fields[i], err));
        TRY(reader_next(reader, &batch, err));
    }
    return DIMID_OK;
}

/* File by file, so that an empty one in a folder is noticed. */
static dimid_status read_parts(struct loading *loading, struct part_reader *parts, dimid_error *err)
{
    struct cli *cli = loading->cli;
    struct file_list files = {0};
    for (size_t i = 0; i < cli->arguments.count; i++)
        TRY(file_list_add(&files, &cli->arena, cli->arguments.items[i], err));
    for (size_t i = 0; i < files.paths.count; i++) {
        progress_show(&loading->progress, "reading", i, files.paths.count, "files");
        TRY(read_file(loading, &files.paths.items[i], parts, err));
    }
    return part_reader_finish(parts, err);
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

    AUTO(part_merger_free) struct part_merger merger = {loading.writer};
    AUTO(part_reader_free) struct part_reader parts = {part_merge, &merger};
    TRY(read_parts(&loading, &parts, err));
    if (merger.step.size)
        TRY(job_attach(loading.writer, buf_text(&merger.step), &step, err));
    TRY(loading_commit(&loading, DIMID_OK, err));

    const dimid_summary *summary = &loading.summary;
    const struct tally tallies[] = {
        {"parts", part_reader_count(&parts)}, {"read", summary->read},
        {"written", summary->written},        {"merged", summary->merged},
        {"rejected", summary->rejected},
    };
    loading.rejects_path = "the files that the tasks saved";
    loading_summarise(&loading, "publish", tallies, COUNT_OF(tallies));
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
