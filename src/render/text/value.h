/* A feature's values and thresholds, which the model holds as float8, in the feature's own type. */
#pragma once

#include "render/text/writer.h"

/* The values below a threshold are those below `text`, or if `inclusive`, those up to it. */
typedef struct DtThresholdText {
    char text[DT_VALUE_BYTES];
    bool inclusive;
} DtThresholdText;

/* The shortest true form. It is true of values rounded to float8, as the model compares them. */
DtThresholdText dt_threshold_text(const DtFormatter *formatter, DtValueType type, double threshold);

/* For a date, time or interval: true to the microsecond, also where float8 is coarser. */
DtThresholdText dt_exact_threshold_text(const DtFormatter *formatter, DtValueType type,
                                        double threshold);

/* A value of an ordered type. */
void dt_write_value(DtWriter *out, DtValueType type, double value);
