#include "client/combine/interner.h"

#include "common/text.h"

#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

struct interned {
    uint32_t hash;
    uint32_t number_plus_one; /* 0 in a free slot */
};

/* The slot that holds `text`, or the free one where it would go. */
static inline struct interned *probe(const struct interner *interner, dimid_text text,
                                     uint32_t hash)
{
    for (size_t at = hash;; at++) {
        struct interned *slot = &interner->slots[at & (interner->capacity - 1)];
        if (!slot->number_plus_one ||
            (slot->hash == hash &&
             text_equal(text, interner_text(interner, slot->number_plus_one - 1))))
            return slot;
    }
}

static dimid_status grow(struct interner *interner, dimid_error *err)
{
    size_t capacity = size_max(2 * interner->capacity, 256);
    struct interned *slots = calloc(capacity, sizeof(*slots));
    if (!slots)
        return fail_memory(err);
    for (size_t i = 0; i < interner->capacity; i++) {
        if (!interner->slots[i].number_plus_one)
            continue;
        size_t at = interner->slots[i].hash;
        while (slots[at & (capacity - 1)].number_plus_one)
            at++;
        slots[at & (capacity - 1)] = interner->slots[i];
    }
    free(interner->slots);
    interner->slots = slots;
    interner->capacity = capacity;
    return DIMID_OK;
}

dimid_status intern(struct interner *interner, dimid_text text, size_t *number, dimid_error *err)
{
    size_t count = interner_count(interner);
    if (2 * count >= interner->capacity)
        TRY(grow(interner, err));
    uint32_t hash = (uint32_t)XXH3_64bits(text.data, text.size);
    struct interned *slot = probe(interner, text, hash);
    if (!slot->number_plus_one) {
        buf_append(&interner->bytes, text.data, text.size);
        buf_append(&interner->ends, &(uint32_t){(uint32_t)interner->bytes.size}, sizeof(uint32_t));
        if (interner->bytes.failed || interner->ends.failed || interner->bytes.size > UINT32_MAX)
            return fail_memory(err);
        *slot = (struct interned){hash, (uint32_t)count + 1};
    }
    *number = slot->number_plus_one - 1;
    return DIMID_OK;
}

size_t interner_find(const struct interner *interner, dimid_text text)
{
    if (!interner->slots)
        return SIZE_MAX;
    uint32_t hash = (uint32_t)XXH3_64bits(text.data, text.size);
    return (size_t)probe(interner, text, hash)->number_plus_one - 1;
}

size_t interner_memory(const struct interner *interner)
{
    return interner->bytes.size + interner->ends.size +
           interner->capacity * sizeof(struct interned);
}

void interner_free(struct interner *interner)
{
    buf_free(&interner->bytes);
    buf_free(&interner->ends);
    free(interner->slots);
    *interner = (struct interner){0};
}
