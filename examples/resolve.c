/* Gives a few browsers and a week their ids.
 *
 *     cc resolve.c $(pkg-config --cflags --libs dimid) -o resolve
 *     DIMID_CONFIG=/etc/dimid/dimid.conf ./resolve */
#include <dimid/client.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static dimid_text text(const char *string)
{
    return (dimid_text){string, strlen(string)};
}

static dimid_status warn(void *context, size_t index, const char *reason, dimid_error *err)
{
    (void)context;
    (void)err;
    fprintf(stderr, "key %zu: %s\n", index, reason);
    return DIMID_OK;
}

static dimid_status print_ids(dimid_client *client, dimid_error *err)
{
    dimid_text week[] = {text("2027-01-02"), text("week")};
    uint64_t id = 0;
    if (dimid_resolve(client, "date", week, 2, &id, err) != DIMID_OK)
        return err->status;
    printf("week: %" PRIu64 "\n", id);

    /* The second key is not UTF-8. It gets id 0, and the others are not affected. */
    dimid_text browsers[][2] = {{text("Chrome"), text("120")},
                                {text("Caf\xe9"), text("1")},
                                {text("Firefox"), text("128")}};
    dimid_batch batch = {"browser", browsers[0], .part_count = 2, .key_count = 3, .bad_key = warn};
    uint64_t ids[3];
    if (dimid_resolve_batch(client, &batch, ids, err) != DIMID_OK)
        return err->status;
    printf("browsers: %" PRIu64 " %" PRIu64 " %" PRIu64 "\n", ids[0], ids[1], ids[2]);
    return DIMID_OK;
}

int main(void)
{
    dimid_client *client = NULL;
    dimid_error err;
    dimid_status status = dimid_client_open(NULL, &client, &err);
    if (status == DIMID_OK)
        status = print_ids(client, &err);
    if (status != DIMID_OK)
        fprintf(stderr, "%s\n", err.message);
    dimid_client_close(client);
    return status != DIMID_OK;
}
