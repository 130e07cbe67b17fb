/* Numbers distinct byte strings 0, 1, 2... in the order they are met. Zero is an empty one.
 * It sits on the path of every row, so it is open-addressed and keeps its strings side by side. */
#pragma once

#include "common/buf.h"

struct interner {
    struct buf bytes;
    struct buf ends; /* of uint32_t: where each string ends in `bytes` */
    struct interned *slots;
    size_t capacity; /* 0 or a power of two */
};

/* Finds or adds `text`. Fails past 4 GiB of strings. */
MUST_CHECK dimid_status intern(struct interner *interner, dimid_text text, size_t *number,
                               dimid_error *err);

static inline size_t interner_count(const struct interner *interner)
{
    return BUF_COUNT(&interner->ends, uint32_t);
}

/* Valid until the next string is added. */
static inline dimid_text interner_text(const struct interner *interner, size_t number)
{
    const uint32_t *ends = BUF_ITEMS(&interner->ends, uint32_t);
    uint32_t start = number ? ends[number - 1] : 0;
    return (dimid_text){interner->bytes.data + start, ends[number] - start};
}

/* SIZE_MAX if `text` was never added. */
size_t interner_find(const struct interner *interner, dimid_text text);

size_t interner_memory(const struct interner *interner);
void interner_free(struct interner *interner);
