/* Loads tab-separated rows with a header from standard input through the C writer API.
 *
 *     writer_api TABLE */
#include <dimid/writer.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_FIELDS = 16,
    MAX_LINE = 4096
};

static size_t split(char *line, dimid_text values[MAX_FIELDS])
{
    size_t count = 0;
    line[strcspn(line, "\n")] = '\0';
    for (char *field; count < MAX_FIELDS && (field = strsep(&line, "\t"));)
        values[count++] = (dimid_text){field, strlen(field)};
    return count;
}

static dimid_status load(dimid_writer *writer, const char *table, dimid_error *err)
{
    char line[MAX_LINE];
    dimid_text values[MAX_FIELDS];
    const char *fields[MAX_FIELDS];
    size_t count = fgets(line, sizeof(line), stdin) ? split(line, values) : 0;
    for (size_t i = 0; i < count; i++)
        fields[i] = values[i].data;

    dimid_target *target = NULL;
    dimid_status status = dimid_writer_target(writer, table, &target, err);
    if (status == DIMID_OK)
        status = dimid_target_fields(target, fields, count, err);
    while (status == DIMID_OK && fgets(line, sizeof(line), stdin)) {
        split(line, values);
        status = dimid_target_add(target, values, err);
    }
    return status == DIMID_OK ? dimid_writer_commit(writer, NULL, err) : status;
}

int main(int argc, char **argv)
{
    dimid_error err = {DIMID_USAGE, "usage: writer_api TABLE"};
    dimid_writer *writer = NULL;
    bool loaded = argc == 2 && dimid_writer_open(NULL, &writer, &err) == DIMID_OK &&
                  load(writer, argv[1], &err) == DIMID_OK;
    dimid_writer_close(writer);
    if (!loaded)
        fprintf(stderr, "%s\n", err.message);
    return loaded ? EXIT_SUCCESS : EXIT_FAILURE;
}
