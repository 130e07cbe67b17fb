/* The file that --rejects names: bad rows with their reasons, which can be corrected and then
 * loaded with the same options as the input they came from. */
#pragma once

#include "client/source/source.h"

struct rejects;

/* `fields` are the source's wanted fields, with NULL for those it lacks; they must outlive the
 * result. Fails now if `path` cannot be written later. Nothing appears there before rejects_save,
 * and nothing is left anywhere if the process dies. */
MUST_CHECK dimid_status rejects_open(const char *path, const struct names *fields,
                                     struct rejects **rejects, dimid_error *err);

/* `raw` is the malformed line, or has NULL data. Safe from several threads. */
MUST_CHECK dimid_status rejects_add(struct rejects *rejects, const char *input, uint64_t line,
                                    const char *reason, const dimid_text *fields, dimid_text raw,
                                    dimid_error *err);

/* Replaces the file with all that was added so far, and syncs it. May be called again. */
MUST_CHECK dimid_status rejects_save(struct rejects *rejects, dimid_error *err);
void rejects_close(struct rejects **rejects);
