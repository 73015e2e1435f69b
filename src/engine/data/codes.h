/*
 * The codes of all rows, twice. Whole codes lie feature by feature, to follow one feature through
 * a node. Their leading bits, the bins, lie row by row, to fill a histogram of all features.
 *
 * A feature has 32,768 codes. Runs of 256 make its 128 bins, and two bins make one of the 64 slots
 * of coding.h. A histogram has a cell of sums for each bin.
 */
#pragma once

#include "engine/data/coding.h"
#include "engine/support/team.h"

#define DT_BIN_SHIFT 8

/* The bins of a feature's values. This is also the number of the bin for missing ones. */
#define DT_BINS (DT_MISSING_CODE >> DT_BIN_SHIFT)

struct DtCodes {
    DtCoding *codings; /* for each feature */
    uint16_t *codes;
    size_t column_stride;
    uint8_t *bins;
    size_t row_stride;
    const DtKernels *kernels;
};

/* A category with too many levels for bins has each level's index as its code, if those fit. */
static inline bool dt_levels_are_codes(const DtColumn *feature)
{
    return !dt_has_bins(feature) && feature->level_count <= DT_MISSING_CODE;
}

/* Some of a node's rows with their codes for one feature. */
struct DtCodedRow {
    uint32_t row;
    uint32_t code;
};

DtCodes *dt_codes_create(DtTeam *team, const DtData *data);

/* Row i gets the codes that row order[i] had. */
void dt_codes_reorder(DtTeam *team, DtCodes *codes, const DtData *data, const uint32_t *order);

/*
 * Finds the rows whose codes are among the `code_count` from `first_code` on, and gives their codes
 * counted from there. `found` must have room for one row more than it gets.
 */
void dt_codes_select(const DtHost *host, const DtCodes *codes, uint32_t feature,
                     uint32_t first_code, uint32_t code_count, const uint32_t *rows, uint32_t count,
                     DtCodedRow *found);

/* Sets each row's DtSide under one split. */
void dt_codes_find_sides(const DtHost *host, const DtCodes *codes, const DtData *data,
                         const DtSplit *split, const uint32_t *split_levels, const uint32_t *rows,
                         uint32_t count, uint16_t *sides);
