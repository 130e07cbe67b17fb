/* The ledger, in the collection dimid_loads. A load enters it before its first document and marks
 * the entry as done after its last, so an entry that is not done stands for a load to be finished.
 * In a transaction nobody sees that state. */
#pragma once

#include "client/sink/mongodb/connection.h"

/* Outside any transaction. Sets the load's standing if an entry that is done settles it. A
 * repeatable load without an id takes that of an unfinished one with the same rows. */
MUST_CHECK dimid_status mongo_ledger_look_up(struct mongo *mongo, struct load *load,
                                             bool *was_begun, dimid_error *err);

/* Outside any transaction. Creates the ledger, and ties the database to the load's warehouse. */
MUST_CHECK dimid_status mongo_ledger_prepare(struct mongo *mongo, const struct load *load,
                                             dimid_error *err);

/* `order` is a hash of the order of the rows, on which their `_id`s depend. */
MUST_CHECK dimid_status mongo_ledger_begin(struct mongo *mongo, const struct load *load,
                                           uint64_t order, dimid_error *err);
MUST_CHECK dimid_status mongo_ledger_end(struct mongo *mongo, const struct load *load,
                                         dimid_error *err);
