#include "engine/split/scan.h"

#include "engine/kernels/avx512/avx512.h"
#include "engine/support/tuning.h"

/* Tries the gap before each entry from `first` on, and moves the entry. */
static DT_INLINE DtScanResult scan_gaps(DtShape shape, const DtCriterion *shared, DtTally *result,
                                        const DtEntry *entries, uint32_t first, uint32_t end,
                                        double enough)
{
    /* Local copies, which the compiler can keep in registers. */
    DtCriterion criterion = *shared;
    DtTally tally = *result;
    int64_t few_columns[2];
    bool few = __builtin_constant_p(shape.columns) && shape.columns <= 2;
    DtScanResult best = {DT_NO_GAIN, 0};

    if (few)
        tally.left = memcpy(few_columns, result->left, (size_t)shape.columns * sizeof(int64_t));
    for (uint32_t i = first; i < end; i++) {
        if (entries[i] & DT_ENTRY_NEW_VALUE) {
            double gain = dt_tally_gain(shape, &criterion, &tally);

            best.gain = DT_MAX(best.gain, gain);
            if (gain >= enough) {
                best.stop = i;
                break;
            }
        }
        dt_tally_move_row(shape, &criterion, &tally, dt_entry_row(entries[i]));
    }
    if (few)
        tally.left = memcpy(result->left, few_columns, (size_t)shape.columns * sizeof(int64_t));
    *result = tally;
    return best;
}

static DtScanResult scan_some(const DtCriterion *criterion, DtTally *tally, const DtEntry *entries,
                              uint32_t first, uint32_t end, double enough)
{
    DtShape shape = criterion->shape;

#ifdef DT_HAVE_AVX512
    if (criterion->measure.use_avx512) {
        if (dt_shape_is(shape, DT_GAIN_GINI, 2, false) && criterion->data.class_count == 2)
            return dt_avx512_scan_two_classes(tally, entries, first, end, enough);
        if (dt_shape_is(shape, DT_GAIN_SQUARES, 1, false))
            return dt_avx512_scan_one_target(criterion, tally, entries, first, end, enough);
        if (shape.kind == DT_GAIN_SQUARES && shape.columns > 1)
            return dt_avx512_scan_targets(criterion, tally, entries, first, end, enough);
    }
#endif
    return DT_SPECIALIZED(shape, scan_gaps, criterion, tally, entries, first, end, enough);
}

static DT_INLINE void move_entries(DtShape shape, const DtCriterion *criterion, DtTally *tally,
                                   const DtEntry *entries, uint32_t first, uint32_t end)
{
    for (uint32_t i = first; i < end; i++)
        dt_tally_move_row(shape, criterion, tally, dt_entry_row(entries[i]));
}

DtScanResult dt_scan(const DtHost *host, const DtCriterion *criterion, DtTally *tally,
                     const DtEntry *entries, uint32_t count, int64_t min_leaf, double enough)
{
    int64_t first_allowed = DT_MAX(min_leaf - tally->left_rows, 1);
    int64_t last_allowed = tally->total_rows - tally->left_rows - min_leaf;
    uint32_t first = (uint32_t)DT_MIN(first_allowed, count);
    uint32_t end = (uint32_t)DT_MAX(DT_MIN(last_allowed + 1, count), first);
    uint32_t step = DT_CANCEL_STRIDE / (uint32_t)criterion->shape.columns;
    DtScanResult best = {DT_NO_GAIN, 0};

    DT_SPECIALIZED(criterion->shape, move_entries, criterion, tally, entries, 0, first);
    for (; first < end; first += step) {
        DtScanResult some =
            scan_some(criterion, tally, entries, first, DT_MIN(first + step, end), enough);

        if (some.stop > 0)
            return some;
        best.gain = DT_MAX(best.gain, some.gain);
        if (count >= step / 8)
            dt_check_cancel(host);
    }
    if (end < count)
        DT_SPECIALIZED(criterion->shape, move_entries, criterion, tally, entries, end, count);
    return best;
}
