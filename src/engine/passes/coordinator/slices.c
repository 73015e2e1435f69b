#include "engine/passes/coordinator/slices.h"

#include "engine/criterion/criterion.h"
#include "engine/split/binrun.h"

#define SLICES_PER_CHECK 4096

static DT_INLINE void move_slice(DtShape shape, DtTally *tally, const DtSlice *slice)
{
    if (slice->kind != DT_SLICE_ROW || shape.kind == DT_GAIN_SQUARES) {
        dt_tally_move_sums(shape, tally, slice->sums);
        return;
    }
    tally->left_rows++;
    tally->left_weight += slice->sums[1];
    dt_tally_move_amount(shape, tally, (int32_t)slice->sums[0], slice->sums[1]);
}

static DT_INLINE void move_open_slice(DtShape shape, const DtQuestion *question, DtTally *tally,
                                      DtSlice *slice)
{
    const DtCriterion *criterion = question->criterion;
    double before = dt_gain_or_nothing(shape, criterion, tally);
    int64_t most_right_rows = tally->total_rows - tally->left_rows - 1;

    dt_tally_move_sums(shape, tally, slice->sums);
    if (most_right_rows < question->min_leaf || tally->left_rows - 1 < question->min_leaf)
        return;

    double after = dt_gain_or_nothing(shape, criterion, tally);
    double reach = dt_bin_reach(shape, criterion, tally, slice->sums, DT_MAX(before, after));

    slice->reach = DT_MAX(slice->reach, reach);
}

static DT_INLINE DtCutPoint try_gaps(DtShape shape, const DtWalk *walk, DtTally *tally,
                                     double enough)
{
    const DtQuestion *question = &walk->search->question;
    const DtSlices *slices = walk->method;
    DtCutPoint best = {.gain = DT_NO_GAIN};

    for (uint32_t i = 0; i < slices->count; i++) {
        DtSlice *slice = &slices->items[i];

        if (i > 0 && slice->low > slice[-1].high && dt_tally_allows(tally, question->min_leaf)) {
            double gain = dt_tally_gain(shape, question->criterion, tally);

            if (gain >= enough)
                return (DtCutPoint){gain, true, slice[-1].high, slice->low};
            if (gain > best.gain) {
                best.gain = gain;
                slice->gap_gain = DT_MAX(slice->gap_gain, gain);
            }
        }
        if (slice->kind == DT_SLICE_OPEN)
            move_open_slice(shape, question, tally, slice);
        else
            move_slice(shape, tally, slice);
        if (i % SLICES_PER_CHECK == 0)
            dt_check_cancel(walk->search->host);
    }
    return best;
}

static DtCutPoint walk_slices(const DtWalk *walk, DtTally *tally, double enough)
{
    return DT_SPECIALIZED(walk->search->question.criterion->shape, try_gaps, walk, tally, enough);
}

static DtWalk make_walk(DtSearch *search, void *method, uint32_t feature)
{
    DtSlices *slices = (DtSlices *)method + feature;

    return (DtWalk){walk_slices, search, slices, feature, slices->missing};
}

static void score_feature(DtSearch *search, DtSlices *features, uint32_t feature)
{
    const DtCriterion *criterion = search->question.criterion;
    const DtSlices *slices = &features[feature];
    DtWalk walk = make_walk(search, features, feature);

    for (uint32_t i = 0; i < slices->count; i++) {
        slices->items[i].reach = DT_NO_GAIN;
        slices->items[i].gap_gain = DT_NO_GAIN;
    }
    if (!dt_search_is_categorical(search, feature)) {
        dt_search_ordered(&walk);
        return;
    }
    dt_levels_clear(search->host, &search->level_table, criterion);
    for (const DtSlice *level = slices->items; level < slices->items + slices->count; level++)
        dt_levels_add_sums(search->host, &search->level_table, criterion->shape,
                           (uint32_t)level->low, level->sums);
    dt_search_levels(search, feature, slices->missing);
}

void dt_slices_clear(const DtHost *host, DtSlices *slices)
{
    dt_release(host, slices->items);
    dt_release(host, slices->owned_sums);
    *slices = (DtSlices){0};
}

/* Returns how far the search is, by these slices alone. */
static DtSearchState close_slices(DtSlices *slices, double needed, double needed_to_win)
{
    DtSearchState state = DT_SEARCH_DONE;

    for (DtSlice *slice = slices->items; slice < slices->items + slices->count; slice++) {
        if (slice->kind == DT_SLICE_OPEN && slice->reach <= needed)
            slice->kind = DT_SLICE_CLOSED;
        slice->is_decisive = slice->kind == DT_SLICE_OPEN && slice->reach > needed_to_win;
        if (slice->kind == DT_SLICE_OPEN)
            state = DT_MIN(state, slice->is_decisive ? DT_SEARCH_OPEN : DT_SEARCH_CHOSEN);
    }
    return state;
}

static bool stands_apart(const DtSlices *slices, uint32_t index, bool is_categorical, double needed)
{
    const DtSlice *slice = &slices->items[index];

    return index == 0 || is_categorical || slice->gap_gain > needed ||
           slice->kind == DT_SLICE_OPEN || slice[-1].kind == DT_SLICE_OPEN;
}

/* Keeps only the gaps that may hold the threshold, or that border an open slice. */
static void merge_slices(const DtSearch *search, uint32_t feature, DtSlices *slices, double needed)
{
    DtShape shape = search->question.criterion->shape;
    bool is_categorical = dt_search_is_categorical(search, feature);
    size_t width = dt_sums_width(shape);
    size_t count = 0;

    for (uint32_t i = 0; i < slices->count; i++)
        count += stands_apart(slices, i, is_categorical, needed);

    DtSlices merged = {
        .items = DT_NEW(search->host, DtSlice, count),
        .owned_sums = DT_NEW_ZEROED(search->host, int64_t, (count + 1) * width),
        .bytes = count * (sizeof(DtSlice) + width * sizeof(int64_t)),
    };
    int64_t *sums = merged.owned_sums;

    if (slices->missing != NULL)
        merged.missing = memcpy(sums, slices->missing, width * sizeof(int64_t));
    for (uint32_t i = 0; i < slices->count; i++) {
        const DtSlice *slice = &slices->items[i];

        if (stands_apart(slices, i, is_categorical, needed)) {
            sums += width;
            merged.items[merged.count++] = (DtSlice){
                .low = slice->low,
                .sums = sums,
                .kind = slice->kind == DT_SLICE_OPEN ? DT_SLICE_OPEN : DT_SLICE_CLOSED,
                .is_decisive = slice->is_decisive,
            };
        }
        merged.items[merged.count - 1].high = slice->high;
        if (slice->kind == DT_SLICE_ROW)
            dt_add_amounts(shape, sums, slice->sums);
        else
            dt_sums_add(width, sums, slice->sums);
    }
    dt_slices_clear(search->host, slices);
    *slices = merged;
}

DtSearchState dt_slices_search(DtSearch *search, DtSlices *features)
{
    uint32_t feature_count = search->question.criterion->data.feature_count;
    DtSearchState state = DT_SEARCH_DONE;
    double best = DT_NO_GAIN;

    dt_search_begin(search);
    for (uint32_t feature = 0; feature < feature_count; feature++) {
        if (features[feature].count > 0)
            score_feature(search, features, feature);
        best = DT_MAX(best, search->scores[feature]);
    }

    /* The bar only rises, so what falls short of it now never matters again. */
    double bar = dt_search_bar(search);

    for (uint32_t feature = 0; feature < feature_count; feature++) {
        double needed = dt_needed_reach(search, feature, bar);
        double score = search->scores[feature];
        DtSearchState own =
            close_slices(&features[feature], needed, dt_needed_reach(search, feature, best));

        if (own != DT_SEARCH_DONE || (score > DT_NO_GAIN && score >= needed))
            merge_slices(search, feature, &features[feature], needed);
        else
            dt_slices_clear(search->host, &features[feature]);
        state = DT_MIN(state, own);
    }
    if (state == DT_SEARCH_CHOSEN)
        search->question.wanted = 1;
    if (state != DT_SEARCH_OPEN)
        dt_search_finish(search, make_walk, features);
    return state;
}

int64_t dt_slices_left_rows(const DtSearch *search, const DtSlices *features, const DtSplit *split)
{
    DtShape shape = search->question.criterion->shape;
    const DtSlices *slices = &features[split->feature];
    int64_t rows = 0;

    if (slices->missing != NULL && split->missing_left)
        rows = dt_sums_rows(shape, slices->missing);
    for (const DtSlice *slice = slices->items; slice < slices->items + slices->count; slice++) {
        if (dt_split_side(split, search->split_levels, slice->low) == DT_LEFT)
            rows += dt_sums_rows(shape, slice->sums);
    }
    return rows;
}
