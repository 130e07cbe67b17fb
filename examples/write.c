/* Adds a day's figures to two tables in one transaction. Running it again changes nothing.
 *
 *     cc write.c $(pkg-config --cflags --libs dimid) -o write && ./write */
#include <dimid/writer.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    FIELDS = 5,
    ROWS = 3
};

static const char *const visits[ROWS][FIELDS] = {
    {"website", "2027-01-02", "Firefox", "133", "4"},
    {"website", "2027-01-02", "Chrome", "131", "9"},
    {"android", "2027-01-02", "Chrome", "131", "2"},
};

static dimid_status add_table(dimid_writer *writer, const char *table, const char *const *fields,
                              dimid_error *err)
{
    dimid_target *target = NULL;
    if (dimid_writer_target(writer, table, &target, err) ||
        dimid_target_set(target, "add", "active_users", err) ||
        dimid_target_fields(target, fields, FIELDS, err))
        return err->status;

    for (int row = 0; row < ROWS; row++) {
        dimid_text values[FIELDS];
        for (int i = 0; i < FIELDS; i++)
            values[i] = (dimid_text){visits[row][i], strlen(visits[row][i])};
        if (dimid_target_add(target, values, err))
            return err->status;
    }
    return DIMID_OK;
}

int main(void)
{
    const char *by_browser[] = {"platform_name", "date", "browser_name", "browser_version",
                                "active_users"};
    const char *by_platform[] = {"platform_name", "date", NULL, NULL, "active_users"};

    dimid_writer *writer = NULL;
    dimid_summary summary;
    dimid_error err;
    bool failed = dimid_writer_open(NULL, &writer, &err) ||
                  dimid_writer_set(writer, "id", "visits/2027-01-02", &err) ||
                  add_table(writer, "stats_device_browser", by_browser, &err) ||
                  add_table(writer, "stats_user", by_platform, &err) ||
                  dimid_writer_commit(writer, &summary, &err);
    dimid_writer_close(writer);

    if (failed)
        fprintf(stderr, "%s\n", err.message);
    else if (summary.outcome == DIMID_ALREADY_WRITTEN)
        printf("%s was loaded before\n", summary.id);
    else
        printf("wrote %" PRIu64 " rows\n", summary.written);
    return failed;
}
