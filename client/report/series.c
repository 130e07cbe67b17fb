/* What every form of the report needs to show a series. */
#include "client/report/report.h"

#include <math.h>
#include <stdio.h>

const char *breakdown_name(enum breakdown breakdown)
{
    static const char *const names[BREAKDOWNS] = {"day", "platform", "browser", "version"};
    return names[breakdown];
}

void series_values(const struct report *report, const struct series *series, enum users kind,
                   double *values)
{
    for (size_t i = 0; i < report->day_count; i++)
        values[i] = report->has_figures[i] ? 0 : (double)NAN;
    for (size_t i = 0; i < series->point_count; i++)
        values[series->points[i].day - report->first_day] = (double)series->points[i].users[kind];
}

struct label label_number(double number)
{
    struct label label = {0};
    if (fabs(number) < 9.95 && number != round(number)) {
        snprintf(label.text, sizeof(label.text), "%.1f", number);
        return label;
    }
    char digits[24];
    snprintf(digits, sizeof(digits), "%.0f", fabs(number));
    char *out = label.text;
    if (number < 0)
        *out++ = '-';
    for (size_t i = 0, count = strlen(digits); i < count; i++) {
        if (i && (count - i) % 3 == 0)
            *out++ = ',';
        *out++ = digits[i];
    }
    return label;
}

struct label label_day(int32_t day)
{
    struct label label = {0};
    day_format(day, label.text);
    return label;
}
