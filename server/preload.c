/* Fills the cache from the tables, a page at a time, while requests are being served. It ends with
 * the last table or a full cache. After a failure the next tick takes it up again. */
#include "server/server.h"

#include <malloc.h>
#include <stdlib.h>

enum {
    PRELOAD_PAGE = 5000
};

struct preload_job {
    struct job job;
    size_t dimension;
    uint64_t after, epoch;
    struct page page;
};

static dimid_status read_page(struct job *job, struct db *db, dimid_error *err)
{
    struct preload_job *load = (struct preload_job *)job;
    const struct dimension_table *table = &job->schema->tables[load->dimension];
    struct page_query query = {.after = load->after, .count = PRELOAD_PAGE, .cacheable_only = true};
    return table->problem ? DIMID_OK : store_read_page(db, table, query, &load->page, err);
}

static void finish_page(struct job *job)
{
    struct preload_job *load = (struct preload_job *)job;
    struct server *server = job->server;
    server->preload.is_busy = false;
    if (job->status == DIMID_OK && load->epoch == server->epoch) {
        server->preload.after = load->page.last_id;
        server->preload.dimension += load->page.last_id == 0;
        preload_continue(server); /* the next page is read while this one is cached */
        server_remember_page(server, load->dimension, &load->page);
    }
    page_free(&load->page);
    /* The pages and the outgrown indexes leave holes, which malloc would keep. */
    if (!preload_is_running(server))
        malloc_trim(0);
}

bool preload_is_running(const struct server *server)
{
    return server->preload.dimension < server->schema->count;
}

void preload_continue(struct server *server)
{
    if (cache_usage(server->cache).is_full || server->stop_by)
        server->preload.dimension = MAX_DIMENSIONS;
    if (!preload_is_running(server) || server->preload.is_busy)
        return;
    struct preload_job *load = malloc(sizeof(*load));
    if (!load)
        return;
    *load = (struct preload_job){
        {read_page, finish_page}, server->preload.dimension, server->preload.after, server->epoch};
    server->preload.is_busy = true;
    server_submit(server, &load->job);
}

void preload_restart(struct server *server)
{
    server->preload.dimension = server->preload.after = 0;
    preload_continue(server);
}
