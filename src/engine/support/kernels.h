/*
 * The loops in which training spends its time. engine/kernels has a set of them for each kind of
 * CPU, and all sets give the same model. A training chooses its set once, and keeps it in its data.
 */
#pragma once

#include "engine/support/sort.h"

/* Defined by the layers that call the kernels. */
typedef struct DtBinRun DtBinRun;
typedef struct DtCandidate DtCandidate;
typedef struct DtCodedRow DtCodedRow;
typedef struct DtCodes DtCodes;
typedef struct DtCoding DtCoding;
typedef struct DtData DtData;
typedef struct DtHistogram DtHistogram;
typedef struct DtNodeStats DtNodeStats;
typedef struct DtQuantizer DtQuantizer;
typedef struct DtRowSides DtRowSides;
typedef struct DtScanResult DtScanResult;

typedef struct DtKernels {
    /* Finds each target's range, mean and sum of squares. The node's weight must be set. */
    void (*target_stats)(const DtHost *host, DtNodeStats *stats, const DtData *data,
                         const uint32_t *rows, uint32_t count);

    /* dt_code_of for many values. Returns a bit for each slot with a value above its edge. */
    uint64_t (*code_values)(const DtCoding *coding, const double *values, uint32_t count,
                            uint16_t *codes);

    /* One batch of dt_codes_select, whose codes are at hand. Returns how many were found. */
    uint32_t (*filter_rows)(const uint32_t *rows, const uint16_t *codes, uint32_t count,
                            uint32_t first_code, uint32_t code_count, DtCodedRow *found);

    /* Adds each row to one cell of each of the histogram's features. */
    void (*fill_histogram)(const DtHost *host, const DtHistogram *histogram, const DtCodes *codes,
                           const DtQuantizer *quantizer, const uint32_t *rows, uint32_t count);

    /* Adds each row to the cell that its code gives, shifted right. */
    void (*fill_cells)(const DtHost *host, int64_t *cells, int shift, const DtQuantizer *quantizer,
                       const DtCodedRow *rows, uint32_t count);

    /* Returns the best gain between bins, and raises their bounds. Sets may round bounds apart. */
    double (*score_bins)(const DtQuantizer *quantizer, DtBinRun *run, const DtCandidate *start,
                         int64_t min_leaf);

    /* The part of dt_scan that tries the gap before each entry, and then moves the entry left. */
    DtScanResult (*scan_gaps)(const DtQuantizer *quantizer, DtCandidate *candidate,
                              const DtEntry *entries, uint32_t first, uint32_t end, double enough);

    /* Divides a sorted list by side, and returns how many went left. `left` may be the list. */
    uint32_t (*divide_list)(const DtEntry *list, uint32_t count, const DtRowSides *sides,
                            DtEntry *left, DtEntry *right);

    /* Readies the sides for divide_list, once for all of a node's lists. May be NULL. */
    void (*pack_sides)(DtRowSides *sides);
} DtKernels;
