#include "common/value/parse.h"

#include <stdarg.h>
#include <stdio.h>

const struct option_spec value_style_specs[] = {VALUE_STYLE_OPTIONS(0), {0}};

static const struct {
    dimid_status (*parse)(const struct parse *parse, dimid_error *err);
    bool keeps_blanks;
} readers[] = {
    [COLUMN_INTEGER] = {parse_integer, false},    [COLUMN_DECIMAL] = {parse_decimal, false},
    [COLUMN_FLOAT] = {parse_real, false},         [COLUMN_DOUBLE] = {parse_real, false},
    [COLUMN_TEXT] = {parse_text, true},           [COLUMN_BINARY] = {parse_binary, true},
    [COLUMN_ENUM] = {parse_enum, true},           [COLUMN_SET] = {parse_set, true},
    [COLUMN_JSON] = {parse_opaque, false},        [COLUMN_DATE] = {parse_date, false},
    [COLUMN_TIME] = {parse_time, false},          [COLUMN_DATETIME] = {parse_datetime, false},
    [COLUMN_TIMESTAMP] = {parse_datetime, false}, [COLUMN_OTHER] = {parse_opaque, false},
};

void refusal_set(dimid_error *err, dimid_text input, const char *format, ...)
{
    char cause[512];
    va_list values;
    va_start(values, format);
    vsnprintf(cause, sizeof(cause), format, values);
    va_end(values);

    /* Shown here, since printf would stop at a NUL. */
    char shown[96];
    text_printable(input, shown, sizeof(shown));
    error_set(err, DIMID_BAD_DATA, "'%s%s' %s", shown, strlen(shown) < input.size ? "..." : "",
              cause);
}

dimid_status parse_yield_scratch(const struct parse *parse, dimid_error *err)
{
    *parse->value = (struct value){VALUE_TEXT, .text = buf_text(parse->scratch)};
    return buf_check(parse->scratch, err);
}

/* Most values of most loads are a few digits and nothing else. */
static bool read_plain_integer(const struct column *column, dimid_text input, struct value *value)
{
    if (input.size == 0 || input.size > 19)
        return false;
    uint64_t number = 0;
    for (size_t i = 0; i < input.size; i++) {
        unsigned digit = (unsigned)(input.data[i] - '0');
        if (digit > 9)
            return false;
        number = 10 * number + digit;
    }
    value->kind = VALUE_INTEGER;
    value->integer = number;
    return number >= column->min && number <= column->max;
}

/* Eight bytes at a time, of which the last eight may overlap the others. */
static bool is_ascii(dimid_text text)
{
    uint64_t bits = 0;
    uint64_t word = 0;
    if (text.size < sizeof(word)) {
        for (size_t i = 0; i < text.size; i++)
            bits |= (unsigned char)text.data[i];
        return bits < 0x80;
    }
    memcpy(&bits, text.data + text.size - sizeof(word), sizeof(word));
    for (size_t at = 0; at + sizeof(word) < text.size; at += sizeof(word)) {
        memcpy(&word, text.data + at, sizeof(word));
        bits |= word;
    }
    return (bits & 0x8080808080808080) == 0;
}

/* And most text is far too short to trouble its column. */
static bool read_plain_text(const struct column *column, dimid_text input, struct value *value)
{
    value->kind = VALUE_TEXT;
    value->text = input;
    return input.data && input.size <= column->max_chars && !column->is_padded &&
           (is_ascii(input) ||
            (column->charset && strcmp(column->charset, "utf8mb4") == 0 && text_is_utf8(input)));
}

dimid_status value_parse(const struct column *column, dimid_text input,
                         const struct value_style *style, struct buf *scratch, struct value *value,
                         dimid_error *err)
{
    if (column->type == COLUMN_INTEGER && read_plain_integer(column, input, value))
        return DIMID_OK;
    if (column->type == COLUMN_TEXT && read_plain_text(column, input, value))
        return DIMID_OK;

    bool keeps_blanks = readers[column->type].keeps_blanks;
    if (!keeps_blanks)
        input = text_trim(input);
    if (!input.data || (input.size == 0 && !keeps_blanks)) {
        *value = (struct value){VALUE_NULL};
        return DIMID_OK;
    }
    scratch->size = 0;
    return readers[column->type].parse(&(struct parse){column, input, style, scratch, value}, err);
}
