/* How one file is written, and which of its columns holds which wanted field. */
#pragma once

#include "client/source/driver.h"
#include "client/source/split.h"

/* In `fields`: a column without a name, which must then be empty. */
#define NAMELESS (NO_NAME - 1)

/* Read-only once the file's first chunk is cut, and kept as long as the source. */
struct file_layout {
    const char *input;
    enum source_format format;
    struct dialect dialect;
    bool is_rejects;
    size_t *fields; /* for each column: a wanted field, NO_NAME or NAMELESS */
    size_t width;
};

/* What comes before a file's first record. */
struct preamble {
    size_t size;
    uint64_t lines;
    uint64_t skipped; /* titles and empty lines */
};

/* Completes a layout that has its `input`, `format`, `is_rejects` and line end, from the first
 * lines of a file, which must be fit for splitter_start. The first of them is number `line`. */
MUST_CHECK dimid_status layout_find(struct source *source, dimid_text start, uint64_t line,
                                    struct file_layout *layout, struct preamble *preamble,
                                    dimid_error *err);

/* Moves records from `splitter` to the reader's batch, until one is empty or the other full. */
MUST_CHECK dimid_status delimited_read(const struct file_layout *layout, struct splitter *splitter,
                                       struct reader *reader, dimid_error *err);
