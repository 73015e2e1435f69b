/* The hottest loops again, with AVX-512. Each gives the very gains of its portable twin. */
#pragma once

#include "engine/data/codes.h"
#include "engine/split/binrun.h"

/* So many rows' sides fit four vectors, which are quicker to look in than memory. */
#define DT_PACKED_SIDES 2048

typedef struct DtSides {
    const uint16_t *by_row;
    uint32_t row_count;
    bool use_avx512;
    uint16_t packed[DT_PACKED_SIDES / 16]; /* a bit for each row, if they all fit */
} DtSides;

#ifdef DT_HAVE_AVX512

/* Twins of scan_gaps in scan.c. */
DtScanResult dt_avx512_scan_two_classes(DtTally *tally, const DtEntry *entries, uint32_t first,
                                        uint32_t end, double enough);
DtScanResult dt_avx512_scan_one_target(const DtCriterion *criterion, DtTally *tally,
                                       const DtEntry *entries, uint32_t first, uint32_t end,
                                       double enough);
DtScanResult dt_avx512_scan_targets(const DtCriterion *shared, DtTally *result,
                                    const DtEntry *entries, uint32_t first, uint32_t end,
                                    double enough);

/* Twin of score_boundaries in binrun.c, for two classes or one target. Its reaches may differ. */
double dt_avx512_score_bins(const DtCriterion *criterion, DtBinRun *run, const DtTally *start,
                            int64_t min_leaf);

/* dt_code_of for many values. Returns the mixed slots. */
uint64_t dt_avx512_code_values(const DtCoding *coding, const double *values, uint32_t count,
                               uint16_t *codes);

/* Twin of filter_rows in codes.c. */
uint32_t dt_avx512_filter_rows(const uint32_t *rows, const uint16_t *codes, uint32_t count,
                               uint32_t first_code, uint32_t code_count, DtCodedRow *found);

/* Twin of divide_list in lists.c, and the preparation that it needs. */
void dt_avx512_pack_sides(DtSides *sides);
uint32_t dt_avx512_divide_list(const DtEntry *list, uint32_t count, const DtSides *sides,
                               DtEntry *left, DtEntry *right);

#endif
