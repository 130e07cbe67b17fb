#include "client/sink/sink.h"

extern const struct sink_type mysql_sink;
extern const struct sink_type mongodb_sink;

static const struct sink_type *const types[] = {
    &mysql_sink,
#ifdef DIMID_MONGODB
    &mongodb_sink,
#endif
};

dimid_status sink_open(const struct sink_settings *settings, struct sink **sink, dimid_error *err)
{
    if (!settings->url)
        return mysql_sink.open(settings, sink, err);
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (types[i]->scheme &&
            strncmp(settings->url, types[i]->scheme, strlen(types[i]->scheme)) == 0)
            return types[i]->open(settings, sink, err);
    return fail(err, DIMID_USAGE,
                "--to takes a URL like mongodb://HOST/DATABASE, in a build with MongoDB");
}
