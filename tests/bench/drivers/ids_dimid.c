/* Ids from dimidd, with the client's cache off. SERVER is a configuration, and METHOD is `own` for
 * a client in each thread or `shared`. */
#include "tests/bench/drivers/ids.h"

#include <dimid/client.h>

static void *open_connection(const struct plan *plan)
{
    dimid_client *client = NULL;
    dimid_error error;
    /* The empty batch connects. */
    if (dimid_client_open(plan->server, &client, &error) ||
        dimid_client_set(client, "cache", "0", &error) ||
        dimid_lookup_batch(client, &(dimid_batch){"platform", .part_count = 1}, NULL, &error))
        errx(1, "%s", error.message);
    return client;
}

static void ask(struct caller *caller)
{
    dimid_batch batch = {"platform", caller->keys, 1, caller->count};
    dimid_error error;
    if (dimid_resolve_batch(caller->connection, &batch, caller->ids, &error))
        errx(1, "%s", error.message);
}

int main(int argc, char **argv)
{
    return drive(argc, argv, NULL);
}
