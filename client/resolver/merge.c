/* Threads that each want one key share a round trip.
 *
 * The first to arrive becomes the driver. Those that arrive while it is away queue up as riders
 * and sleep. When it is back, the first of them drives the whole queue to the daemon, and wakes
 * the others with their answers.
 *
 * The shared request is a PEEK, which never waits for MySQL. A key that the daemon has not cached,
 * like any failure, sends its own thread on alone, so no thread waits for another's miss. */
#include "client/resolver/client.h"

#include <errno.h>
#include <semaphore.h>

enum {
    MAX_RIDERS = 256
};

struct rider {
    struct batch *batch;
    struct rider *next;
    sem_t woken;
    bool drives;
};

/* Takes the first rider, and those who want the same dimension, off the queue. */
static size_t board(struct merger *merger, struct rider *riders[MAX_RIDERS])
{
    size_t count = 0;
    pthread_mutex_lock(&merger->lock);
    const struct dimension *dimension = merger->first->batch->dimension;
    struct rider **at = &merger->first;
    while (*at) {
        if (count < MAX_RIDERS && (*at)->batch->dimension == dimension) {
            riders[count++] = *at;
            *at = (*at)->next;
        } else {
            at = &(*at)->next;
        }
    }
    merger->last = at;
    pthread_mutex_unlock(&merger->lock);
    return count;
}

static void hand_over(struct merger *merger)
{
    pthread_mutex_lock(&merger->lock);
    struct rider *next = merger->first;
    merger->has_driver = next != NULL;
    pthread_mutex_unlock(&merger->lock);
    if (next) {
        next->drives = true;
        sem_post(&next->woken);
    }
}

/* The caller is the first in the queue. */
static void drive(const struct call *own, const struct dimension *dimension)
{
    struct merger *merger = &own->client->merger;
    struct rider *riders[MAX_RIDERS];
    dimid_text keys[MAX_RIDERS];
    uint64_t ids[MAX_RIDERS];
    size_t count = board(merger, riders);
    for (size_t i = 0; i < count; i++)
        keys[i] = riders[i]->batch->keys[0];

    AUTO(batch_free) struct batch shared = {WIRE__VERB__VERB_PEEK, dimension, keys, count, ids};
    struct call call = {own->client, .deadline = own->deadline, .once = true};
    dimid_error ignored;
    bool answered = batch_ask(&call, &shared, &ignored) == DIMID_OK;
    call_end(&call);

    for (size_t i = 0; i < count; i++) {
        riders[i]->batch->ids[0] = answered ? ids[i] : 0;
        riders[i]->batch->epoch = shared.epoch;
        riders[i]->batch->asked_at = shared.asked_at;
        if (i > 0)
            sem_post(&riders[i]->woken);
    }
    hand_over(merger);
}

bool merge_peek(struct call *call, struct batch *batch)
{
    struct merger *merger = &call->client->merger;
    struct rider self = {.batch = batch};
    sem_init(&self.woken, 0, 0);

    pthread_mutex_lock(&merger->lock);
    *merger->last = &self;
    merger->last = &self.next;
    bool waits = merger->has_driver;
    merger->has_driver = true;
    pthread_mutex_unlock(&merger->lock);

    while (waits && sem_wait(&self.woken) != 0 && errno == EINTR)
        continue;
    if (!waits || self.drives)
        drive(call, batch->dimension);
    sem_destroy(&self.woken);
    return batch->ids[0] != 0;
}
