#include "engine/split/binrun.h"

#include <float.h>

#include "engine/criterion/criterion.h"
#include "engine/kernels/avx512/avx512.h"

static DT_INLINE DtCutPoint score_boundaries(DtShape shape, const DtWalk *walk,
                                             const DtTally *start)
{
    DtBinRun *shared = walk->method;
    DtBinRun run = *shared;
    const DtCriterion *criterion = walk->search->question.criterion;
    int64_t min_leaf = walk->search->question.min_leaf;
    const int64_t *cell = run.cells;
    DtTally tally = *start;
    DtCutPoint best = {.gain = DT_NO_GAIN};
    double before = dt_gain_or_nothing(shape, criterion, &tally);

    for (uint32_t bin = 0; bin < run.bin_count; bin++, cell += dt_sums_width(shape)) {
        if (dt_sums_rows(shape, cell) == 0)
            continue;
        if (tally.left_rows > start->left_rows && dt_tally_allows(&tally, min_leaf))
            best.gain = DT_MAX(best.gain, before);
        dt_tally_move_sums(shape, &tally, cell);

        double after = dt_gain_or_nothing(shape, criterion, &tally);
        double reach = DT_MAX(before, after);

        if (isnan(dt_bin_value(&run, bin)))
            reach = dt_bin_reach(shape, criterion, &tally, cell, reach);
        run.reaches[bin] = DT_MAX(run.reaches[bin], reach);
        run.greatest_reach = DT_MAX(run.greatest_reach, reach);
        before = after;
    }
    shared->greatest_reach = run.greatest_reach;
    return best;
}

DT_AVX512 static DtCutPoint score_boundaries_of_targets(const DtWalk *walk, const DtTally *start)
{
    DtShape shape = walk->search->question.criterion->shape;

    return score_boundaries((DtShape){DT_GAIN_SQUARES, shape.columns, shape.weighted}, walk, start);
}

static DtCutPoint walk_boundaries(const DtWalk *walk, DtTally *tally, double enough)
{
    const DtQuestion *question = &walk->search->question;
    DtShape shape = question->criterion->shape;
    DtBinRun *run = walk->method;

    if (run->below != NULL)
        dt_tally_move_sums(shape, tally, run->below);
#ifdef DT_HAVE_AVX512
    if (question->criterion->measure.use_avx512 && (dt_shape_is(shape, DT_GAIN_GINI, 2, false) ||
                                                    dt_shape_is(shape, DT_GAIN_SQUARES, 1, false)))
        return (DtCutPoint){
            .gain = dt_avx512_score_bins(question->criterion, run, tally, question->min_leaf)};
#endif
    if (question->criterion->measure.use_avx512 && shape.kind == DT_GAIN_SQUARES)
        return score_boundaries_of_targets(walk, tally);
    return DT_SPECIALIZED(shape, score_boundaries, walk, tally);
}

void dt_score_bins(DtSearch *search, uint32_t feature, DtBinRun *run)
{
    run->greatest_reach = DT_NO_GAIN;
    for (uint32_t bin = 0; bin < run->bin_count; bin++)
        run->reaches[bin] = DT_NO_GAIN;
    dt_search_ordered(&(DtWalk){walk_boundaries, search, run, feature, run->missing});
}

double dt_needed_reach(const DtSearch *search, uint32_t feature, double bar)
{
    double score = DT_MAX(bar, search->scores[feature]);

    /* DBL_MIN keeps this below a score of 0 even where nothing is left to gain. */
    return score - (2 * search->tolerance + DT_REACH_MARGIN * fabs(score) + DBL_MIN);
}

/* NULL for a bin that is not open. */
static DT_INLINE const DtEntry *open_entries(DtShape shape, const DtBinRun *run, uint32_t bin)
{
    if (run->ends == NULL || run->ends[bin] == 0)
        return NULL;
    return run->entries + run->ends[bin] - dt_bin_rows(shape, run, bin);
}

static double end_value(const DtWalk *walk, uint32_t bin, bool highest)
{
    const DtBinRun *run = walk->method;
    const DtCriterion *criterion = walk->search->question.criterion;
    const DtEntry *entries = open_entries(criterion->shape, run, bin);

    if (entries == NULL)
        return dt_bin_value(run, bin);

    DtEntry entry = entries[highest ? dt_bin_rows(criterion->shape, run, bin) - 1 : 0];

    return dt_data_value(&criterion->data, dt_entry_row(entry), walk->feature);
}

static DT_INLINE DtCutPoint scan_open_bins(DtShape shape, const DtWalk *walk, DtTally *tally,
                                           double enough)
{
    const DtBinRun *run = walk->method;
    const DtQuestion *question = &walk->search->question;
    DtCutPoint best = {.gain = DT_NO_GAIN};
    int64_t previous = -1;

    if (run->below != NULL)
        dt_tally_move_sums(shape, tally, run->below);
    for (uint32_t bin = 0; bin < run->bin_count; bin++) {
        uint32_t rows = dt_bin_rows(shape, run, bin);
        const DtEntry *entries = open_entries(shape, run, bin);

        if (rows == 0)
            continue;
        if (enough != DT_SCAN_ALL && previous >= 0 && dt_tally_allows(tally, question->min_leaf)) {
            double gain = dt_tally_gain(shape, question->criterion, tally);

            if (gain >= enough)
                return (DtCutPoint){gain, true, end_value(walk, (uint32_t)previous, true),
                                    end_value(walk, bin, false)};
        }
        previous = bin;
        if (entries == NULL) {
            dt_tally_move_sums(shape, tally, run->cells + bin * dt_sums_width(shape));
            continue;
        }

        DtCutPoint inside = dt_walk_entries(walk, tally, entries, rows, enough);

        if (inside.found)
            return inside;
        best.gain = DT_MAX(best.gain, inside.gain);
    }
    return best;
}

static DtCutPoint walk_open_bins(const DtWalk *walk, DtTally *tally, double enough)
{
    return DT_SPECIALIZED(walk->search->question.criterion->shape, scan_open_bins, walk, tally,
                          enough);
}

DtWalk dt_open_bins_walk(DtSearch *search, uint32_t feature, DtBinRun *run)
{
    return (DtWalk){walk_open_bins, search, run, feature, run->missing};
}
