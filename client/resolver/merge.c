/* Threads that each want one key share a round trip.
 *
 * A dimension has one trip on the road at a time. The first thread to find none boarding starts
 * the next one and waits for the road; those after it board and sleep. Once it has the road it asks
 * for all their keys, and wakes them with one system call. That matters: a call costs little more
 * than its thread's sleep and waking.
 *
 * The shared request is a PEEK, which never waits for MySQL. A key that the daemon has not cached,
 * like any failure, sends its own thread on alone, so no thread waits for another's miss. */
#include "client/resolver/client.h"

#include <limits.h>
#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    SEATS = 256,
    TURNS_BEFORE_SLEEP = 4
};

/* Lives on its thread's stack, so nobody touches it once `is_back` is set. */
struct rider {
    struct key_batch *batch;
    atomic_bool is_back;
};

struct trip {
    struct rider *riders[SEATS];
    size_t count;
    uint32_t bell; /* the bit that wakes its riders and not the next trip's */
};

void merger_init(struct merger *merger)
{
    pthread_mutex_init(&merger->lock, NULL);
    pthread_mutex_init(&merger->road, NULL);
}

void merger_destroy(struct merger *merger)
{
    pthread_mutex_destroy(&merger->lock);
    pthread_mutex_destroy(&merger->road);
}

static void ask_for_all(const struct call *own, const struct trip *trip)
{
    dimid_text keys[SEATS];
    uint64_t ids[SEATS];
    for (size_t i = 0; i < trip->count; i++)
        keys[i] = trip->riders[i]->batch->keys[0];

    const struct dimension *dimension = trip->riders[0]->batch->dimension;
    AUTO(key_batch_free)
    struct key_batch all = {WIRE__VERB__VERB_PEEK, dimension, keys, trip->count, ids};
    AUTO(call_end) struct call call = {own->client, .deadline = own->deadline, .once = true};
    dimid_error ignored;
    bool is_answered = key_batch_ask(&call, &all, &ignored) == DIMID_OK;
    for (size_t i = 0; i < trip->count; i++) {
        struct key_batch *batch = trip->riders[i]->batch;
        batch->ids[0] = is_answered ? ids[i] : 0;
        batch->epoch = all.epoch;
        batch->asked_at = all.asked_at;
        trip->riders[i]->is_back = true;
    }
}

/* Called with the lock held, and lets go of it. */
static void drive(struct merger *merger, const struct call *call, struct rider *self)
{
    struct trip trip = {{self}, 1, 1U << (merger->departures++ % 32)};
    merger->boarding = &trip;
    pthread_mutex_unlock(&merger->lock);

    pthread_mutex_lock(&merger->road);
    pthread_mutex_lock(&merger->lock);
    if (merger->boarding == &trip)
        merger->boarding = NULL;
    pthread_mutex_unlock(&merger->lock);

    ask_for_all(call, &trip);
    merger->returns++;
    if (trip.count > 1)
        syscall(SYS_futex, &merger->returns, FUTEX_WAKE_BITSET_PRIVATE, INT_MAX, NULL, NULL,
                trip.bell);
    pthread_mutex_unlock(&merger->road);
}

/* Called with the lock held, and lets go of it. */
static void ride(struct merger *merger, struct rider *self)
{
    struct trip *trip = merger->boarding;
    uint32_t bell = trip->bell;
    trip->riders[trip->count++] = self;
    if (trip->count == SEATS)
        merger->boarding = NULL;
    pthread_mutex_unlock(&merger->lock);

    /* With more threads than cores, the trip is usually back once the others have had a turn, and
     * giving way costs half of what sleeping and being woken does. */
    for (int turn = 0; turn < TURNS_BEFORE_SLEEP && !self->is_back; turn++)
        sched_yield();
    for (uint32_t returns = merger->returns; !self->is_back; returns = merger->returns)
        syscall(SYS_futex, &merger->returns, FUTEX_WAIT_BITSET_PRIVATE, returns, NULL, NULL, bell);
}

bool merge_peek(struct call *call, struct key_batch *batch)
{
    struct merger *merger = &call->client->mergers[client_number(call->client, batch->dimension)];
    struct rider self = {batch, false};
    pthread_mutex_lock(&merger->lock);
    if (merger->boarding)
        ride(merger, &self);
    else
        drive(merger, call, &self);
    return batch->ids[0] != 0;
}
