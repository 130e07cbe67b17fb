/* What the other stages need of the daemon's client, beyond <dimid/client.h>.
 * Keys are spelled as in common/dimension.h. */
#pragma once

#include "common/config.h"

typedef struct dimid_client dimid_client;

/* What the daemon said in its greeting. Valid as long as the client. */
struct catalog {
    const char *warehouse_id;
    enum week_rule week;
    const struct dimension *dimensions;
    size_t dimension_count;
};

/* Connects, with the client's own cache off. Each call on it retries for `timeout_ms`.
 * `config` must outlive it. */
MUST_CHECK dimid_status resolver_open(const struct config *config, uint64_t timeout_ms,
                                      dimid_client **client, dimid_error *err);
void resolver_close(dimid_client **client);

const struct catalog *resolver_catalog(const dimid_client *client);

/* Told of each key that can have no id, such as one that is too long. */
typedef dimid_status bad_key_fn(void *context, size_t index, const char *reason, dimid_error *err);

/* Gives any number of keys their ids, creating those that are new. A bad key gets id 0. */
MUST_CHECK dimid_status resolver_resolve(dimid_client *client, const struct dimension *dimension,
                                         const dimid_text *keys, size_t count, uint64_t *ids,
                                         bad_key_fn *bad_key, void *context, dimid_error *err);

/* Tells every daemon in reach that its cache disagrees with the tables. */
MUST_CHECK dimid_status resolver_flush(dimid_client *client, dimid_error *err);
