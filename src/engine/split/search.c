#include "engine/split/search.h"

#include "engine/model/threshold.h"
#include "engine/split/handicap.h"

DtSearch *dt_search_create(const DtHost *host, const DtData *data)
{
    DtSearch *search = DT_NEW_ZEROED(host, DtSearch, 1);
    size_t width = dt_max_sums_width(data);

    search->host = host;
    search->scores = DT_NEW(host, double, data->feature_count);
    search->level_splits = DT_NEW(host, DtSplit, data->feature_count);
    search->total = DT_NEW(host, int64_t, width);
    search->missing = DT_NEW(host, int64_t, width);
    search->observed = DT_NEW(host, int64_t, width);
    search->left = DT_NEW_ZEROED(host, int64_t, width + DT_LANES);
    return search;
}

static bool seeks_surrogates(const DtSearch *search)
{
    return search->question.criterion->shape.kind == DT_GAIN_AGREEMENT;
}

static double majority_weight(const DtSearch *search)
{
    return (double)DT_MAX(search->total[0], search->total[1]);
}

void dt_search_begin(DtSearch *search)
{
    const DtCriterion *criterion = search->question.criterion;

    search->found_count = 0;
    search->leading_score = DT_NO_GAIN;
    for (uint32_t feature = 0; feature < criterion->data.feature_count; feature++)
        search->scores[feature] = DT_NO_GAIN;
    if (seeks_surrogates(search)) {
        search->impurity = (double)dt_sums_weight(criterion->shape, search->total);
        search->floor = majority_weight(search) + DT_WEIGHT_TOLERANCE * search->impurity;
    } else {
        search->impurity = dt_sums_impurity(criterion, search->total);
        search->floor = DT_NO_GAIN;
    }
    search->tolerance = DT_TOLERANCE * search->impurity;
}

DtCutPoint dt_walk_entries(const DtWalk *walk, DtTally *tally, const DtEntry *entries,
                           uint32_t count, double enough)
{
    const DtQuestion *question = &walk->search->question;
    const DtData *data = &question->criterion->data;
    DtScanResult result = dt_scan(walk->search->host, question->criterion, tally, entries, count,
                                  question->min_leaf, enough);
    DtCutPoint cut = {.gain = result.gain, .found = result.stop > 0};

    if (cut.found) {
        cut.lower = dt_data_value(data, dt_entry_row(entries[result.stop - 1]), walk->feature);
        cut.upper = dt_data_value(data, dt_entry_row(entries[result.stop]), walk->feature);
    }
    return cut;
}

static bool learns_side(const DtWalk *walk)
{
    return walk->missing != NULL && walk->search->question.learn_missing;
}

/* Missing rows stay out of the tally unless their side is learned. */
static DtTally start_tally(const DtWalk *walk, bool missing_left)
{
    DtSearch *search = walk->search;
    const DtCriterion *criterion = search->question.criterion;
    size_t width = dt_sums_width(criterion->shape);
    const int64_t *total = search->total;

    if (walk->missing != NULL && !learns_side(walk)) {
        total = memcpy(search->observed, search->total, width * sizeof(int64_t));
        dt_sums_subtract(width, search->observed, walk->missing);
    }

    DtTally tally =
        DT_SPECIALIZED(criterion->shape, dt_tally_start, criterion, total, search->left);

    if (missing_left)
        dt_tally_move_sums(criterion->shape, &tally, walk->missing);
    return tally;
}

static double is_null_gain(const DtWalk *walk)
{
    const DtQuestion *question = &walk->search->question;
    DtTally tally = start_tally(walk, true);

    if (!dt_tally_allows(&tally, question->min_leaf))
        return DT_NO_GAIN;
    return dt_tally_gain(question->criterion->shape, question->criterion, &tally);
}

void dt_search_ordered(const DtWalk *walk)
{
    double *score = &walk->search->scores[walk->feature];

    for (int missing_left = 0; missing_left <= learns_side(walk); missing_left++) {
        DtTally tally = start_tally(walk, missing_left);
        DtCutPoint best = walk->run(walk, &tally, DT_SCAN_ALL);

        *score = DT_MAX(*score, best.gain);
    }
    if (learns_side(walk))
        *score = fmax(*score, is_null_gain(walk));
    walk->search->leading_score = DT_MAX(walk->search->leading_score, *score);
}

static double threshold_between(double lower, double upper)
{
    double middle = isfinite(lower + upper) ? (lower + upper) / 2 : lower / 2 + upper / 2;

    /* Adding zero turns -0 into 0, so that the order of the two cannot show. */
    return (middle > lower ? dt_tidy_threshold(middle, lower, upper) : upper) + 0.0;
}

/* The lowest threshold that is enough; then missing rows go right; "IS NULL" comes last. */
static DtSplit place_threshold(const DtWalk *walk, double enough)
{
    DtSplit split = {.feature = (int32_t)walk->feature, .saw_missing = walk->missing != NULL};
    DtCutPoint lowest = {.found = false};

    for (int missing_left = 0; missing_left <= learns_side(walk); missing_left++) {
        DtTally tally = start_tally(walk, missing_left);
        DtCutPoint cut = walk->run(walk, &tally, enough);

        if (!cut.found || (lowest.found && cut.lower >= lowest.lower))
            continue;
        lowest = cut;
        split.missing_left =
            learns_side(walk) ? (uint8_t)missing_left
                              : dt_left_is_larger((double)tally.left_weight,
                                                  (double)(tally.total_weight - tally.left_weight));
        split.reversed =
            seeks_surrogates(walk->search) && 2 * dt_tally_agreement(&tally) < tally.total_weight;
    }
    if (lowest.found) {
        split.gain = lowest.gain;
        split.threshold = threshold_between(lowest.lower, lowest.upper);
    } else {
        split.gain = walk->search->scores[walk->feature];
        split.threshold = -INFINITY;
        split.missing_left = true;
    }
    return split;
}

/* Appends the levels whose choice is `side`, and gives their weight too. */
static DtSpan list_levels(DtSearch *search, const bool *chosen, bool side, int64_t *weight)
{
    const DtLevelTable *table = &search->level_table;
    DtSpan span = {(uint32_t)search->split_level_count, 0};

    *weight = 0;
    for (uint32_t index = 0; index < table->level_count; index++) {
        if (chosen[index] != side || table->levels[index].level == DT_MISSING_LEVEL)
            continue;
        search->split_levels[span.start + span.count++] = table->levels[index].level;
        *weight += table->levels[index].weight;
    }
    search->split_level_count += span.count;
    return span;
}

static DtSplit split_of_subset(DtSearch *search, uint32_t feature, DtSubset subset,
                               bool saw_missing)
{
    const DtLevelTable *table = &search->level_table;
    uint32_t last = table->level_count - 1;
    bool left_choice = seeks_surrogates(search) || subset.chosen[0];
    DtSplit split = {.threshold = NAN, .gain = subset.gain, .feature = (int32_t)feature};
    int64_t left_weight;
    int64_t right_weight;

    search->split_levels =
        dt_reserve(search->host, search->split_levels, &search->split_level_capacity,
                   search->split_level_count + table->level_count, sizeof(uint32_t));
    split.left_levels = list_levels(search, subset.chosen, left_choice, &left_weight);
    split.right_levels = list_levels(search, subset.chosen, !left_choice, &right_weight);
    split.saw_missing = saw_missing;

    if (table->levels[last].level != DT_MISSING_LEVEL) {
        split.missing_left = dt_left_is_larger((double)left_weight, (double)right_weight);
    } else if (split.right_levels.count > 0) {
        split.missing_left = subset.chosen[last] == left_choice;
    } else {
        split.right_levels = split.left_levels;
        split.left_levels.count = 0;
        split.missing_left = true;
    }
    return split;
}

void dt_search_levels(DtSearch *search, uint32_t feature, const int64_t *missing)
{
    const DtQuestion *question = &search->question;
    const DtCriterion *criterion = question->criterion;
    DtLevelTable *table = &search->level_table;
    DtSubset subset;

    if (missing != NULL && question->learn_missing)
        dt_levels_add_sums(search->host, table, criterion->shape, DT_MISSING_LEVEL, missing);
    if (table->level_count < 2)
        return;

    bool handicapped = question->handicapped != NULL && question->handicapped[feature];
    double handicap = handicapped ? dt_handicap(criterion, table, question->design_effect) : 0;

    if (question->wanted == 1 && dt_levels_reach(criterion->shape, table) - handicap <
                                     search->leading_score - 2 * search->tolerance)
        return;

    if (seeks_surrogates(search))
        subset = dt_agreeing_subset(
            search->host, &search->subset_scratch, table,
            dt_left_is_larger((double)search->total[0], (double)search->total[1]));
    else
        subset = dt_best_subset(search->host, &search->subset_scratch, criterion, table,
                                question->min_leaf, search->tolerance / 4);
    if (subset.gain <= search->floor)
        return;

    search->level_splits[feature] = split_of_subset(search, feature, subset, missing != NULL);
    search->scores[feature] = subset.gain - handicap;
    search->leading_score = DT_MAX(search->leading_score, search->scores[feature]);
}

/* Ranking the splits of mere noise exactly would be most of the work in a large node. */
static double least_rival_score(const DtSearch *search, double best)
{
    bool is_large =
        dt_sums_rows(search->question.criterion->shape, search->total) > DT_ROWS_FOR_WEAK_RIVALS;

    if (!is_large || seeks_surrogates(search) || best <= search->impurity * DT_WEIGHT_TOLERANCE)
        return DT_NO_GAIN;
    return DT_RIVAL_SHARE * best;
}

double dt_search_bar(const DtSearch *search)
{
    int last = search->question.wanted - 1;
    double best[DT_MAX_FOUND];

    for (int rank = 0; rank < DT_MAX_FOUND; rank++)
        best[rank] = search->floor;
    for (uint32_t feature = 0; feature < search->question.criterion->data.feature_count;
         feature++) {
        double score = search->scores[feature];
        int rank = last;

        if (score <= best[last])
            continue;
        for (; rank > 0 && best[rank - 1] < score; rank--)
            best[rank] = best[rank - 1];
        best[rank] = score;
    }
    return fmax(best[last], least_rival_score(search, best[0]));
}

static double best_score(const DtSearch *search)
{
    double best = DT_NO_GAIN;

    for (uint32_t feature = 0; feature < search->question.criterion->data.feature_count; feature++)
        best = DT_MAX(best, search->scores[feature]);
    return best;
}

/* Puts the figures of a split into the data's own units. */
static void express(const DtSearch *search, DtSplit *split)
{
    if (seeks_surrogates(search)) {
        double majority = majority_weight(search);

        split->agreement = split->gain / search->impurity;
        split->adjusted = (split->gain - majority) / (search->impurity - majority);
        split->gain = NAN;
    } else {
        split->gain = DT_MAX(split->gain, 0) * search->question.criterion->gain_unit;
        split->agreement = NAN;
        split->adjusted = NAN;
    }
}

void dt_search_finish(DtSearch *search, DtWalkMaker make_walk, void *method)
{
    double top = best_score(search);
    double best = top;

    while (best > search->floor && best >= least_rival_score(search, top)) {
        DtSplit *split = &search->found[search->found_count++];
        double enough = DT_MAX(best - search->tolerance, search->floor);
        uint32_t feature = 0;

        while (search->scores[feature] < enough)
            feature++;

        bool tied = search->found_count > 1 && !seeks_surrogates(search) &&
                    search->scores[feature] >= top - search->tolerance;

        if (dt_search_is_categorical(search, feature)) {
            *split = search->level_splits[feature];
        } else {
            DtWalk walk = make_walk(search, method, feature);

            *split = place_threshold(&walk, enough);
        }
        express(search, split);
        split->tied = tied;
        search->found[0].tied |= tied;
        search->scores[feature] = DT_NO_GAIN;
        if (search->found_count == search->question.wanted)
            break;
        best = best_score(search);
    }
}
