/* A feature's values and thresholds, which the model holds as float8, in the feature's own type. */
#pragma once

#include "render/text/writer.h"

/* "x < threshold" reads "x < text", or if `inclusive`, "x <= text", which may be shorter. */
typedef struct DtThresholdText {
    char text[DT_VALUE_BYTES];
    bool inclusive;
} DtThresholdText;

/* The shortest form that parts values as the model does, which first rounds them to float8. */
DtThresholdText dt_threshold_text(const DtFormatter *formatter, DtValueType type, double threshold);

/* For SQL on a date, time or interval: right to the microsecond, even where float8 is coarser. */
DtThresholdText dt_exact_threshold_text(const DtFormatter *formatter, DtValueType type,
                                        double threshold);

/* A value of an ordered type. */
void dt_write_value(DtWriter *out, DtValueType type, double value);
