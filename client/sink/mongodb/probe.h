/* Finds the stored documents of a batch's pending rows, in one query. */
#pragma once

#include "client/sink/mongodb/documents.h"

/* `document` has `_id` and the loaded fields. Without a unique key, a row may have many. */
typedef dimid_status probe_fn(void *context, struct document_row *row, const bson_t *document,
                              dimid_error *err);

MUST_CHECK dimid_status documents_probe(struct documents *batch, probe_fn *found, void *context,
                                        dimid_error *err);

/* Whether two values of a field are the same, NULLs included. */
bool values_equal(const struct field *field, const struct value *a, const struct value *b);
