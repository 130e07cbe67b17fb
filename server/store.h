/* Reading and creating the members of a dimension table. All of it waits for MySQL, so it runs on
 * the workers. After a failure the connection must be closed, which lets go of any lock. */
#pragma once

#include "server/schema.h"

struct member {
    dimid_text spelling;
    bool create;

    /* Also after a failure, one that is settled has its answer. */
    bool is_settled;
    uint64_t id;         /* committed; 0 if it has none */
    const char *refusal; /* why it can have none */
};

/* Members by rising id, laid out as in a reply. */
struct page {
    struct buf ids;   /* of uint64_t */
    struct buf sizes; /* of uint32_t */
    struct buf keys;
    uint64_t last_id; /* the highest that was read, kept or not; 0 if there was none */
    bool has_more;    /* the last read ended at its count, not at the table's end */
};

struct page_query {
    const uint64_t *ids; /* NULL for those above `after` */
    uint64_t after;
    size_t count;
    /* Leave out rows that their own key does not lead to, such as one with a blank part. */
    bool cacheable_only;
};

/* Appends to `page`. */
MUST_CHECK dimid_status store_read_page(struct db *db, const struct dimension_table *table,
                                        struct page_query query, struct page *page,
                                        dimid_error *err);
void page_free(struct page *page);

/* Members of one table that are settled together. */
struct settlement {
    struct member *members;
    size_t count;
    /* If set, the caller has cached every row up to this id, and none under these spellings. */
    bool knows_rows;
    uint64_t known_through;

    struct arena arena; /* holds the refusals */
    uint64_t created;
    struct page news; /* the rows after `known_through`, if they were read */
};

MUST_CHECK dimid_status store_settle(struct db *db, const struct dimension_table *table,
                                     struct settlement *settlement, dimid_error *err);
void settlement_free(struct settlement *settlement);
