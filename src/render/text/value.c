#include "render/text/value.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#define MICROSECONDS_PER_DAY INT64_C(86400000000)

/* Beyond every type's range, and well within an int64. */
#define MAX_DAYS 1e12

/* From here on the shortest form of a whole number has an exponent. */
#define FIRST_WITH_EXPONENT 1e15

static DtThresholdText shorter(DtThresholdText below, DtThresholdText up_to, size_t by_at_least)
{
    up_to.inclusive = true;
    return strlen(up_to.text) + by_at_least <= strlen(below.text) ? up_to : below;
}

static DtThresholdText float8_bound(const DtFormatter *formatter, double threshold)
{
    DtThresholdText below = {0};
    DtThresholdText up_to = {0};

    /* Adding 0 turns -0 into 0. */
    formatter->float8(threshold + 0.0, below.text);
    formatter->float8(nextafter(threshold, -INFINITY) + 0.0, up_to.text);

    /* Saving one digit of seventeen is not worth changing the operator. */
    return shorter(below, up_to, 2);
}

static DtThresholdText float4_bound(const DtFormatter *formatter, double threshold)
{
    float least = threshold > FLT_MAX ? INFINITY : (float)fmax(threshold, -FLT_MAX);
    DtThresholdText below = {0};
    DtThresholdText up_to = {0};

    if (least < threshold)
        least = nextafterf(least, INFINITY);
    formatter->float4(least + 0.0F, below.text);
    formatter->float4(nextafterf(least, -INFINITY) + 0.0F, up_to.text);
    return shorter(below, up_to, 1);
}

static DtThresholdText integer_bound(const DtFormatter *formatter, double threshold)
{
    DtThresholdText below = {0};

    if (fabs(threshold) < FIRST_WITH_EXPONENT || fabs(threshold) > 0x1p63)
        return float8_bound(formatter, threshold);
    (void)snprintf(below.text, sizeof(below.text), "%.0f", ceil(threshold));
    return below;
}

/* Formats `units` (days for a date, else microseconds) minus `less` microseconds. */
static bool format_temporal(const DtFormatter *formatter, DtValueType type, double units,
                            int64_t less, char *text)
{
    double per_day = type == DT_TYPE_DATE ? 1 : (double)MICROSECONDS_PER_DAY;

    if (fabs(units) / per_day > MAX_DAYS)
        return false;

    double rest = fmod(units, per_day);
    DtTemporal temporal = {llround((units - rest) / per_day), (int64_t)rest - less};

    if (temporal.days > 0 ? temporal.microseconds < 0
                          : temporal.microseconds <= -MICROSECONDS_PER_DAY)
        temporal = (DtTemporal){temporal.days - 1, temporal.microseconds + MICROSECONDS_PER_DAY};
    return formatter->temporal(type, temporal, text);
}

/* For a threshold beyond every finite value of its type. */
static DtThresholdText outer_bound(DtValueType type, bool high)
{
    if (type == DT_TYPE_TIME)
        return high ? (DtThresholdText){"24:00:00", true} : (DtThresholdText){"00:00:00", false};
    if (type == DT_TYPE_TIMETZ)
        return high ? (DtThresholdText){"24:00:00-15:59:59", true}
                    : (DtThresholdText){"00:00:00+15:59:59", false};
    return high ? (DtThresholdText){"infinity", false} : (DtThresholdText){"-infinity", true};
}

static DtThresholdText temporal_bound(const DtFormatter *formatter, DtValueType type, double least,
                                      int64_t less)
{
    DtThresholdText below = {0};
    DtThresholdText up_to = {0};

    if (!format_temporal(formatter, type, least, less, below.text))
        return outer_bound(type, least > 0);
    if (type == DT_TYPE_DATE || !format_temporal(formatter, type, least, less + 1, up_to.text))
        return below;
    return shorter(below, up_to, 1);
}

DtThresholdText dt_exact_threshold_text(const DtFormatter *formatter, DtValueType type,
                                        double threshold)
{
    double least = ceil(threshold);
    double half_gap = (least - nextafter(least, -INFINITY)) / 2;
    int64_t rounded_up = 0;

    /* Past 2^53, some whole numbers below `least` round up to it, so they are not below either. */
    if (half_gap >= 1 && half_gap < (double)MICROSECONDS_PER_DAY)
        rounded_up = (int64_t)half_gap - (least - half_gap != least);
    return temporal_bound(formatter, type, least, rounded_up);
}

DtThresholdText dt_threshold_text(const DtFormatter *formatter, DtValueType type, double threshold)
{
    switch (type) {
    case DT_TYPE_FLOAT:
    case DT_TYPE_MONEY:
        return float8_bound(formatter, threshold);
    case DT_TYPE_FLOAT4:
        return float4_bound(formatter, threshold);
    case DT_TYPE_INTEGER:
        return integer_bound(formatter, threshold);
    default:
        return temporal_bound(formatter, type, ceil(threshold), 0);
    }
}

void dt_write_value(DtWriter *out, DtValueType type, double value)
{
    char text[DT_VALUE_BYTES];

    if (type == DT_TYPE_FLOAT4 && fabs(value) <= FLT_MAX && (float)value == value) {
        out->formatter->float4((float)value, text);
        dt_write(out, text);
    } else if (type == DT_TYPE_INTEGER && value == floor(value) && fabs(value) <= 0x1p63) {
        dt_writef(out, "%.0f", value);
    } else if (dt_is_number(type)) {
        dt_write_exact(out, value);
    } else if (format_temporal(out->formatter, type, value, 0, text)) {
        dt_write(out, text);
    } else {
        dt_write(out, outer_bound(type, value > 0).text);
    }
}
