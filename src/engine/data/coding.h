/*
 * A short code for every value of a feature, which rises with the value: first the value's slot,
 * one of 64 between quantiles, then its place within the slot. A coding depends on a sample, and so
 * on row order, but only the speed of the search depends on the coding.
 */
#pragma once

#include <math.h>

#include "engine/data/data.h"

#define DT_CODE_BITS 15
#define DT_MISSING_CODE (1U << DT_CODE_BITS)

/* A category with at most this many levels has a slot for each; one with more has no bins. */
#define DT_SLOT_BITS 6
#define DT_SLOTS (1U << DT_SLOT_BITS)
#define DT_CODES_PER_SLOT (DT_MISSING_CODE >> DT_SLOT_BITS)

struct DtCoding {
    double edges[DT_SLOTS];  /* each slot's least value; NaN for slots not in use */
    double slopes[DT_SLOTS]; /* codes per unit above the edge */
    uint64_t single_valued;  /* a bit for each slot whose rows are known to be all at its edge */
};

/* Leaves `single_valued` at 0, since that takes all rows to know. */
void dt_plan_coding(const DtHost *host, DtRowSorter *sorter, const DtData *data, uint32_t feature,
                    DtCoding *coding);

static inline bool dt_has_bins(const DtColumn *feature)
{
    return !dt_is_categorical(feature->type) || feature->level_count <= DT_SLOTS;
}

/* Sets the slot's bit in `mixed_slots` if the value is not at its edge. */
static DT_INLINE uint32_t dt_code_of(const DtCoding *coding, double value, uint64_t *mixed_slots)
{
    const double *edge = coding->edges;

#pragma GCC unroll 6
    for (size_t step = DT_SLOTS / 2; step > 0; step /= 2)
        edge += (value >= edge[step]) * step;

    uint32_t slot = (uint32_t)(edge - coding->edges);
    double place = (value - *edge) * coding->slopes[slot];

    /* An infinity makes the place NaN, and gets the last one. */
    place = place < DT_CODES_PER_SLOT - 1 ? place : DT_CODES_PER_SLOT - 1;
    *mixed_slots |= (uint64_t)(value > *edge) << slot;
    return isnan(value) ? DT_MISSING_CODE : slot * DT_CODES_PER_SLOT + (uint32_t)place;
}

/* The value of all rows in the code's slot, or NaN if they may differ. */
static inline double dt_only_value(const DtCoding *coding, uint32_t code)
{
    uint32_t slot = code / DT_CODES_PER_SLOT;

    return coding->single_valued >> slot & 1 ? coding->edges[slot] : NAN;
}
