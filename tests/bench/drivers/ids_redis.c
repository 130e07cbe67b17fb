/* Ids from Redis. SERVER is a port, and METHOD is `own` for a thread on each connection, or
 * `events` for one thread that polls them all. Replies are decoded in place, so hiredis allocates
 * nothing for each value. */
#include "tests/bench/drivers/ids.h"

#include <hiredis/hiredis.h>

static void *take_id(const redisReadTask *task, char *digits, size_t size)
{
    struct caller *caller = task->privdata;
    uint64_t id = 0;
    if (task->type == REDIS_REPLY_ERROR)
        errx(1, "%.*s", (int)size, digits);
    for (size_t i = 0; i < size; i++)
        id = 10 * id + (uint64_t)(digits[i] - '0');
    caller->ids[task->parent ? task->idx : 0] = id;
    return caller;
}

static void *open_connection(const struct plan *plan)
{
    static redisReplyObjectFunctions in_place = {.createString = take_id};
    redisContext *redis = redisConnect("127.0.0.1", (int)strtol(plan->server, NULL, 10));
    if (!redis || redis->err)
        errx(1, "cannot connect to Redis");
    redis->reader->fn = &in_place;
    redis->reader->maxbuf = 0;
    return redis;
}

static void send_command(struct caller *caller)
{
    redisContext *redis = caller->connection;
    bool creates = caller->plan->creates;
    const char *name = creates ? "MSET" : caller->count > 1 ? "MGET" : "GET";
    char *command = g_malloc(64 * (caller->count + 1));
    char *end = command + sprintf(command, "*%zu\r\n$%zu\r\n%s\r\n",
                                  1 + (creates + 1U) * caller->count, strlen(name), name);
    for (size_t i = 0; i < caller->count; i++) {
        end = stpcpy(mempcpy(stpcpy(end, "$22\r\n"), caller->keys[i].data, KEY_SIZE), "\r\n");
        if (creates)
            end += sprintf(end, "$%d\r\n%zu\r\n", snprintf(NULL, 0, "%zu", caller->numbers[i] + 1),
                           caller->numbers[i] + 1);
    }
    redis->reader->privdata = caller;
    redisAppendFormattedCommand(redis, command, (size_t)(end - command));
    g_free(command);
    for (int done = 0; !done;)
        if (redisBufferWrite(redis, &done) != REDIS_OK)
            errx(1, "%s", redis->errstr);
}

static void take_reply(struct caller *caller)
{
    redisContext *redis = caller->connection;
    void *reply = NULL;
    if (redisGetReply(redis, &reply) != REDIS_OK)
        errx(1, "%s", redis->errstr);
}

static void ask(struct caller *caller)
{
    send_command(caller);
    take_reply(caller);
}

static int socket_of(const struct caller *caller)
{
    return ((const redisContext *)caller->connection)->fd;
}

int main(int argc, char **argv)
{
    return drive(argc, argv, &(struct stepwise){socket_of, send_command, take_reply});
}
