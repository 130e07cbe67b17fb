/* A part: one task's resolved, combined and sorted rows, for `dimid publish` to write.
 *
 * It is lines of ASCII, so that it passes through an engine as ordinary output. Each line is a
 * word, a space and a value in base64; docs/distributed.md lists them. */
#pragma once

#include "client/writer/writer.h"

#define PART_START "dimid-part"
#define PART_VERSION "1"

/* "K/N", counting from 1. */
struct part_number {
    uint64_t index, count;
};

MUST_CHECK dimid_status part_number_parse(const char *text, struct part_number *number,
                                          dimid_error *err);

/* The checksum of a part so far, after one more line. It starts at 0. */
uint64_t part_checksum(uint64_t before, dimid_text word, dimid_text value);

/* Reads parts into a writer that has no targets yet. */
struct parts;

MUST_CHECK dimid_status parts_open(dimid_writer *writer, struct parts **parts, dimid_error *err);
/* `input` and `number` say where the line is, for messages. */
MUST_CHECK dimid_status parts_add_line(struct parts *parts, const char *input, uint64_t number,
                                       dimid_text line, dimid_error *err);
/* Fails if a part is cut short or missing. `step` is the definition of the parts' job, or empty,
 * and is valid as long as `parts`. */
MUST_CHECK dimid_status parts_finish(struct parts *parts, dimid_text *step, dimid_error *err);
void parts_close(struct parts **parts);
