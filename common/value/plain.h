/* Most values are a few digits, or text far too short to trouble its column. These settle them in
 * the caller's loop, and say false of anything that needs a closer look. */
#pragma once

#include "common/table.h"
#include "common/text.h"

#include <endian.h>

/* Checks and converts eight characters, the first in the lowest byte, by adding up pairs, then
 * fours, then both halves. */
static inline bool plain_eight_digits(uint64_t word, uint64_t *number)
{
    word ^= 0x3030303030303030;
    bool are_digits = ((word | (word + 0x0606060606060606)) & 0xf0f0f0f0f0f0f0f0) == 0;
    word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ff;
    word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffff;
    *number = (word * 10000 + (word >> 32)) & 0xffffffff;
    return are_digits;
}

/* One to 19 digits, and nothing else. */
static inline bool plain_digits(dimid_text input, uint64_t *number)
{
    size_t at = input.size >= 8 ? 8 : 0;
    *number = 0;
    if (at)
        memcpy(number, input.data, at);
    if (input.size == 0 || input.size > 19 || (at && !plain_eight_digits(le64toh(*number), number)))
        return false;
    for (; at < input.size; at++) {
        unsigned digit = (unsigned)(input.data[at] - '0');
        if (digit > 9)
            return false;
        *number = 10 * *number + digit;
    }
    return true;
}

static inline bool plain_is_ascii(dimid_text text)
{
    if (text.size < 4)
        return !text.size ||
               !((text.data[0] | text.data[text.size / 2] | text.data[text.size - 1]) & 0x80);
    size_t last = size_min(text.size, 16);
    uint64_t words[2];
    bytes_load(text.data + text.size - last, last, words);
    uint64_t bits = words[0] | words[1];
    for (size_t at = 0; at + last < text.size; at += sizeof(bits)) {
        memcpy(words, text.data + at, sizeof(bits));
        bits |= words[0];
    }
    return (bits & 0x8080808080808080) == 0;
}

static inline bool plain_text_fits(const struct column *column, dimid_text input)
{
    return column->type == COLUMN_TEXT && input.data && input.size <= column->max_chars &&
           !column->is_padded &&
           (plain_is_ascii(input) ||
            (column->charset && strcmp(column->charset, "utf8mb4") == 0 && text_is_utf8(input)));
}
