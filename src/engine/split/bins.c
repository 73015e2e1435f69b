/*
 * 1. Score the thresholds between every feature's bins, and bound the gain inside each bin.
 * 2. Where bounds reach the best scores, zoom in: do the same with finer bins over just that range.
 * 3. Sort the rows of the fine bins that could still win, and score the thresholds inside them.
 *
 * Say a feature's bins end at gains 3, 9 and 4, with bounds 5, 10 and 9.5, and another feature
 * gains 9.7. Only the second bin is looked into. A bin's bound is at least the gains at its ends,
 * so those around a winning threshold are always sorted, and show the values that it lies between.
 */
#include "engine/split/bins.h"

#include "engine/split/binrun.h"
#include "engine/split/lists.h"

/* Levels get a cell each if that takes at most this many integers for each row. */
#define CELL_VALUES_PER_ROW 8

typedef struct Binned {
    DtSearch *search;
    const DtQuantizer *quantizer;
    DtBinScratch *scratch;
    const DtCodes *codes;
    const uint32_t *rows;
    uint32_t count;

    DtHistogram histogram;
    bool owns_histogram;
    DtBinRun *runs; /* for each feature of the histogram */
} Binned;

static DtBinRun *run_of(const Binned *binned, uint32_t feature)
{
    return &binned->runs[feature - binned->histogram.first_feature];
}

/* Scores a category from a histogram in which its levels' cells lie `step` apart. */
static void score_levels(const Binned *binned, uint32_t feature, const int64_t *cells, size_t step,
                         const int64_t *missing)
{
    DtSearch *search = binned->search;
    DtSumsLayout layout = binned->quantizer->layout;

    dt_levels_clear(search->host, &search->level_table, binned->quantizer);
    for (uint32_t level = 0; level < binned->quantizer->data.features[feature].level_count; level++)
        dt_levels_add_sums(search->host, &search->level_table, layout, level,
                           cells + level * step * dt_sums_width(layout));
    dt_search_levels(search, feature, dt_sums_rows(layout, missing) > 0 ? missing : NULL);
}

static void score_feature(const Binned *binned, uint32_t feature, double *bounds)
{
    DtSearch *search = binned->search;
    DtBinRun *run = run_of(binned, feature);
    const int64_t *missing = dt_histogram_cell(&binned->histogram, feature, DT_BINS);

    *run = (DtBinRun){
        .coding = &binned->codes->codings[feature],
        .shift = DT_BIN_SHIFT,
        .bin_count = DT_BINS,
        .cells = dt_histogram_cell(&binned->histogram, feature, 0),
        .missing = dt_sums_rows(binned->quantizer->layout, missing) > 0 ? missing : NULL,
        .bounds = bounds,
        .greatest_bound = DT_NO_GAIN,
    };
    if ((int32_t)feature == search->goal.skipped_feature ||
        !dt_has_bins(&binned->quantizer->data.features[feature]))
        return;
    if (dt_search_is_categorical(search, feature))
        score_levels(binned, feature, run->cells, DT_BINS / DT_SLOTS, missing);
    else
        dt_score_bins(search, feature, run);
}

static bool must_sort(const DtBinRun *run, uint32_t bin, double needed)
{
    return run->bounds[bin] > needed && isnan(dt_bin_value(run, bin));
}

/* The shift of the finest bins that repay their cost, for so many rows over so many codes. */
static int fine_shift(const Binned *binned, uint32_t rows, uint32_t code_count)
{
    size_t width = binned->histogram.width;
    double most = DT_FINE_BINS_PER_ROOT * rows / sqrt(binned->count);
    int shift = 0;

    most = DT_MIN(most, (double)DT_MAX_HISTOGRAM_BYTES / (double)(sizeof(int64_t) * width));
    if (binned->quantizer->layout.kind != DT_SUMS_OF_TARGETS)
        most = DT_MIN(most, 2.0 * rows / (double)width);
    while (shift < DT_BIN_SHIFT && code_count >> shift > most)
        shift++;
    return shift;
}

/* Replaces a feature's run by finer bins over those from `first` to `last`. Gives their rows. */
static DtCodedRow *zoom_in(const Binned *binned, uint32_t feature, uint32_t first, uint32_t last,
                           uint32_t *row_count)
{
    const DtHost *host = binned->search->host;
    DtBinScratch *scratch = binned->scratch;
    DtBinRun *run = run_of(binned, feature);
    size_t width = binned->histogram.width;
    uint32_t code_count = (last + 1 - first) << DT_BIN_SHIFT;

    *row_count = 0;
    for (uint32_t bin = first; bin <= last; bin++)
        *row_count += dt_bin_rows(binned->quantizer->layout, run, bin);

    DtCodedRow *rows = DT_SCRATCH(host, &scratch->coded_rows, DtCodedRow, *row_count + 1);

    run->first_code = first << DT_BIN_SHIFT;
    run->shift = fine_shift(binned, *row_count, code_count);
    run->bin_count = code_count >> run->shift;
    run->bounds = DT_SCRATCH(host, &scratch->fine_bounds, double, run->bin_count);

    int64_t *cells = DT_POOL_NEW(host, &scratch->zooms, int64_t, (run->bin_count + 1) * width);
    int64_t *below = cells + run->bin_count * width;

    dt_histogram_sum(&binned->histogram, feature, first, below);
    dt_codes_select(host, binned->codes, feature, run->first_code, code_count, binned->rows,
                    binned->count, rows);
    memset(cells, 0, run->bin_count * width * sizeof(int64_t));
    binned->codes->kernels->fill_cells(host, cells, run->shift, binned->quantizer, rows,
                                       *row_count);
    run->cells = cells;
    run->below = below;
    return rows;
}

static void sort_bins(const Binned *binned, uint32_t feature, double needed, const DtCodedRow *rows,
                      uint32_t row_count)
{
    const DtHost *host = binned->search->host;
    DtBinScratch *scratch = binned->scratch;
    DtSumsLayout layout = binned->quantizer->layout;
    DtBinRun *run = run_of(binned, feature);
    uint32_t *ends = DT_POOL_NEW(host, &scratch->zooms, uint32_t, run->bin_count);
    uint32_t places = 1; /* an end of 0 means a bin that is not sorted */
    int shift = run->shift;

    for (uint32_t bin = 0; bin < run->bin_count; bin++) {
        ends[bin] = must_sort(run, bin, needed) ? places : 0;
        places += ends[bin] != 0 ? dt_bin_rows(layout, run, bin) : 0;
    }

    uint32_t *unsorted = DT_SCRATCH(host, &scratch->entries, uint32_t, places);

    for (const DtCodedRow *coded = rows; coded < rows + row_count; coded++) {
        if (ends[coded->code >> shift] != 0)
            unsorted[ends[coded->code >> shift]++] = coded->row;
    }

    /* Bins rise with their values, so one sort of all leaves each bin in its place. */
    run->ends = ends;
    run->entries = DT_POOL_NEW(host, &scratch->zooms, DtEntry, places);
    dt_data_sort_rows(host, &scratch->sorter, &binned->quantizer->data, feature, unsorted + 1,
                      places - 1, run->entries + 1);
}

/* Makes the feature's score exact if it can come near the bar. */
static void refine_feature(const Binned *binned, uint32_t feature, double bar)
{
    DtSearch *search = binned->search;
    DtBinRun *run = run_of(binned, feature);
    double needed = dt_needed_bound(search, feature, bar);
    uint32_t first = DT_BINS;
    uint32_t last = 0;
    bool sorts = false;
    uint32_t row_count;

    for (uint32_t bin = 0; bin < DT_BINS; bin++) {
        if (run->bounds[bin] > needed) {
            first = DT_MIN(first, bin);
            last = bin;
            sorts |= must_sort(run, bin, needed);
        }
    }
    if (!sorts)
        return;

    const DtCodedRow *rows = zoom_in(binned, feature, first, last, &row_count);

    dt_score_bins(search, feature, run);
    needed = dt_needed_bound(search, feature, bar);
    if (run->greatest_bound <= needed)
        return;
    sort_bins(binned, feature, needed, rows, row_count);

    DtFeatureScan scan = dt_sorted_bins_scan(search, feature, run);

    dt_search_ordered(&scan);
}

/* The most promising features go first, since each one that is refined may raise the bar. */
static void refine_features(const Binned *binned)
{
    DtSearch *search = binned->search;
    DtBinScratch *scratch = binned->scratch;
    uint32_t count = binned->histogram.feature_count;
    double *keys = DT_SCRATCH(search->host, &scratch->sorter.values, double, count);
    DtEntry *order = DT_SCRATCH(search->host, &scratch->order, DtEntry, count);
    double bar = dt_search_bar(search);

    for (uint32_t i = 0; i < count; i++)
        keys[i] = -binned->runs[i].greatest_bound;
    dt_sort(search->host, &scratch->sorter.sort, keys, count, order);

    for (uint32_t i = 0; i < count; i++) {
        uint32_t feature = binned->histogram.first_feature + dt_entry_row(order[i]);
        DtPool before = scratch->zooms;

        if (run_of(binned, feature)->greatest_bound <= dt_needed_bound(search, feature, bar))
            continue;
        refine_feature(binned, feature, bar);

        /* The fine bins are kept only if the feature may be asked for its threshold. */
        if (search->scores[feature] > bar)
            bar = dt_search_bar(search);
        else if (search->scores[feature] < bar - 2 * search->tolerance)
            dt_pool_rewind(search->host, &scratch->zooms, before);
    }
}

static void search_histogram(Binned *binned)
{
    const DtHost *host = binned->search->host;
    size_t count = binned->histogram.feature_count;
    double *bounds = DT_SCRATCH(host, &binned->scratch->bounds, double, count *DT_BINS);

    dt_pool_clear(host, &binned->scratch->zooms);
    binned->runs = DT_SCRATCH(host, &binned->scratch->runs, DtBinRun, count);
    for (size_t i = 0; i < count; i++) {
        score_feature(binned, binned->histogram.first_feature + (uint32_t)i, bounds + i * DT_BINS);
        dt_check_cancel(host);
    }
    refine_features(binned);
}

static void release_own_histogram(const Binned *binned)
{
    if (binned->owns_histogram)
        dt_release(binned->search->host, binned->histogram.cells);
}

/* Searches as many features from `first` on as one histogram can hold. Returns the next. */
static uint32_t search_features(Binned *binned, uint32_t first, uint32_t end)
{
    release_own_histogram(binned);
    binned->owns_histogram = true;
    binned->histogram = dt_histogram_plan(binned->quantizer->layout, first, end);
    dt_histogram_fill(binned->search->host, &binned->histogram, binned->codes, binned->quantizer,
                      binned->rows, binned->count);
    search_histogram(binned);
    return first + binned->histogram.feature_count;
}

static DtFeatureScan make_scan(DtSearch *search, void *method, uint32_t feature)
{
    Binned *binned = method;

    /* The histogram that held this feature may have made way for another. */
    if (feature - binned->histogram.first_feature >= binned->histogram.feature_count)
        search_features(binned, feature, feature + 1);
    return dt_sorted_bins_scan(search, feature, run_of(binned, feature));
}

static void score_levels_by_code(const Binned *binned, uint32_t feature, uint32_t level_count)
{
    DtSearch *search = binned->search;
    size_t width = dt_sums_width(binned->quantizer->layout);
    DtCodedRow *rows =
        DT_SCRATCH(search->host, &binned->scratch->coded_rows, DtCodedRow, binned->count + 1);
    int64_t *cells =
        DT_SCRATCH(search->host, &binned->scratch->level_cells, int64_t, (level_count + 1) * width);

    dt_codes_select(search->host, binned->codes, feature, 0, DT_MISSING_CODE + 1, binned->rows,
                    binned->count, rows);
    for (uint32_t i = 0; i < binned->count; i++)
        rows[i].code = DT_MIN(rows[i].code, level_count);
    memset(cells, 0, (level_count + 1) * width * sizeof(int64_t));
    binned->codes->kernels->fill_cells(search->host, cells, 0, binned->quantizer, rows,
                                       binned->count);
    score_levels(binned, feature, cells, 1, cells + level_count * width);
}

/* A cell for each level is quicker than sorting, unless most cells would stay empty. */
static void score_many_levels(const Binned *binned, uint32_t feature)
{
    DtSearch *search = binned->search;
    const DtColumn *column = &binned->quantizer->data.features[feature];
    size_t cell_values = column->level_count * dt_sums_width(binned->quantizer->layout);

    if (dt_levels_are_codes(column) &&
        cell_values <= DT_MIN((size_t)binned->count * CELL_VALUES_PER_ROW,
                              DT_MAX_HISTOGRAM_BYTES / sizeof(int64_t))) {
        score_levels_by_code(binned, feature, column->level_count);
        return;
    }

    DtEntry *entries = DT_SCRATCH(search->host, &binned->scratch->entries, DtEntry, binned->count);

    dt_data_sort_rows(search->host, &binned->scratch->sorter, &binned->quantizer->data, feature,
                      binned->rows, binned->count, entries);
    dt_lists_search_feature(search, (DtLists){entries, 0, binned->count}, feature);
}

void dt_bins_search(DtSearch *search, DtBinScratch *scratch, const DtCodes *codes,
                    const DtHistogram *histogram, const uint32_t *rows, uint32_t count)
{
    const DtData *data = &search->goal.quantizer->data;
    Binned binned = {search, search->goal.quantizer, scratch, codes, rows, .count = count};

    dt_search_begin(search);
    if (histogram != NULL) {
        binned.histogram = *histogram;
        search_histogram(&binned);
    } else {
        for (uint32_t feature = 0; feature < data->feature_count;)
            feature = search_features(&binned, feature, data->feature_count);
    }
    for (uint32_t feature = 0; feature < data->feature_count; feature++) {
        if (!dt_has_bins(&data->features[feature]) &&
            (int32_t)feature != search->goal.skipped_feature)
            score_many_levels(&binned, feature);
    }
    dt_search_finish(search, make_scan, &binned);
    release_own_histogram(&binned);
}
