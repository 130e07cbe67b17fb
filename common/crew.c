#include "common/crew.h"

#include <pthread.h>
#include <sched.h>

struct hand {
    pthread_t thread;
    struct crew *crew;
    size_t number;
    crew_fn *work;
    void *context;
    dimid_error *first_failure;
};

size_t crew_cores(void)
{
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof(cores), &cores) != 0)
        return MAX_CREW; /* it fails when there are too many for the set */
    return size_min((size_t)CPU_COUNT(&cores), MAX_CREW);
}

static void *run_hand(void *context)
{
    struct hand *hand = context;
    dimid_error err;
    if (hand->work(hand->context, hand->crew, hand->number, &err) != DIMID_OK &&
        !atomic_exchange(&hand->crew->failed, true))
        *hand->first_failure = err;
    return NULL;
}

dimid_status crew_run(size_t size, crew_fn *work, void *context, dimid_error *err)
{
    struct crew crew = {0};
    struct hand hands[MAX_CREW];
    for (size_t i = 0; i < MAX_CREW; i++)
        hands[i] = (struct hand){0, &crew, i, work, context, err};

    /* Work is handed out as it is asked for, so a thread that cannot start only costs time. */
    size_t started = 1;
    while (started < size_min(size, MAX_CREW) &&
           pthread_create(&hands[started].thread, NULL, run_hand, &hands[started]) == 0)
        started++;
    run_hand(&hands[0]);
    for (size_t i = 1; i < started; i++)
        pthread_join(hands[i].thread, NULL);
    return crew.failed ? err->status : DIMID_OK;
}
