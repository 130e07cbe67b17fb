/* Finds the rows at fault in a range that failed. A failed statement undoes itself alone, so the
 * range is tried again in ever smaller steps until one row fails, and in ever larger ones after. */
#pragma once

#include "common/base.h"

/* Rows [first, first + size) are to be tried next; the work is done when `size` is 0. */
struct narrowing {
    uint64_t first, size;
    uint64_t end, largest;
};

static inline struct narrowing narrowing_start(uint64_t first, uint64_t end, uint64_t largest)
{
    return (struct narrowing){first, size_min(end - first, largest), end, largest};
}

/* Moves on from a step that was written, or was a single row and is refused. */
static inline void narrowing_advance(struct narrowing *range, bool was_written)
{
    range->first += range->size;
    range->size = size_min(size_min(was_written ? 2 * range->size : 1, range->largest),
                           range->end - range->first);
}

/* After a failed step; false if it was a single row. */
static inline bool narrowing_shrink(struct narrowing *range)
{
    if (range->size == 1)
        return false;
    range->size = (range->size + 3) / 4;
    return true;
}
