/* What `load`, `run` and `publish` share around a writer: Ctrl-C, the progress bar, the rejects
 * file and the summary. One at a time in a process.
 *
 *     loading_create, cli_parse, loading_start
 *     loading_open_source, then loading_progress and loading_reject while reading
 *     loading_commit, loading_summarise */
#pragma once

#include "client/cli/cli.h"
#include "client/cli/progress.h"
#include "client/source/rejects.h"
#include "client/writer/writer.h"

struct loading {
    struct cli *cli;
    dimid_writer *writer;

    /* Options. */
    struct source_options source_options;
    const char *rejects_path;
    bool quiet;
    bool is_from_adapter;

    struct source_request request;
    struct source *source;
    struct names fields; /* the wanted ones, with NULL for those that the input lacks */
    struct rejects *rejects;
    /* --rejects, if it is also an input; `rejects_path` is then beside it. */
    const char *reloaded_path;
    struct progress progress;
    uint64_t started_ms, noted_ms;
    dimid_summary summary; /* after loading_commit */
};

MUST_CHECK dimid_status loading_create(struct loading *loading, struct cli *cli, dimid_error *err);
void loading_free(struct loading *loading);

/* --format and the like; then --rejects and --quiet. See also writer_options. */
struct option_group loading_source_options(struct loading *loading);
struct option_group loading_report_options(struct loading *loading);

/* Reads the configuration. From here on Ctrl-C ends the process, unless the commit is under way. */
MUST_CHECK dimid_status loading_start(struct loading *loading, dimid_error *err);

/* With --adapter, takes back the options that describe a file's spelling. Call it once all options
 * are in, before the source is opened. */
void loading_settle_spelling(struct loading *loading, struct value_style *style);

/* Opens `source`, and `rejects` if asked for. Fills in the request's `config` and `options`. */
MUST_CHECK dimid_status loading_open_source(struct loading *loading,
                                            const struct source_request *request, dimid_error *err);

/* Has the rows that the writer refuses rejected too. Their values must be the source's fields. */
void loading_take_rejects(struct loading *loading);

/* Rejects a record of a batch, or without --rejects fails with its place and the reason.
 * From one thread at a time. */
MUST_CHECK dimid_status loading_reject(struct loading *loading, const struct batch *batch,
                                       size_t index, const char *reason, dimid_error *err);

/* Redraws the bar if it is time to. From one thread at a time. */
void loading_progress(struct loading *loading);

/* Commits, unless `status` tells that reading failed, and gives the outcome. A load that fails for
 * its bad rows still saves those it has found. */
MUST_CHECK dimid_status loading_commit(struct loading *loading, dimid_status status,
                                       dimid_error *err);

struct tally {
    const char *name;
    uint64_t count;
};

/* Prints the outcome with these counts, as a line or as JSON; beside a part, on standard error. */
void loading_summarise(struct loading *loading, const char *subject, const struct tally *tallies,
                       size_t count);
