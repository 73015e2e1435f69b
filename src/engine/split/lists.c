#include "engine/split/lists.h"

#include "engine/kernels/avx512/avx512.h"

/* Lists shorter than this are not worth a check for cancellation each. */
#define LONG_LIST 1024

DtLists dt_lists_reserve(const DtHost *host, DtScratch *scratch, const DtData *data, uint32_t count)
{
    size_t entries = (size_t)count * data->feature_count + DT_LIST_SLACK;

    return (DtLists){DT_SCRATCH(host, scratch, DtEntry, entries), count, count};
}

static DtSides prepare_sides(const DtCriterion *criterion, const uint16_t *by_row)
{
    DtSides sides = {by_row, criterion->data.row_count,
                     .use_avx512 = criterion->measure.use_avx512};

#ifdef DT_HAVE_AVX512
    if (sides.use_avx512)
        dt_avx512_pack_sides(&sides);
#endif
    return sides;
}

/*
 * Returns how many went left; `left` may be the list itself. An entry starts a new value on its
 * side if any entry since the last one of that side did.
 */
static uint32_t divide_list(const DtEntry *list, uint32_t count, const DtSides *sides,
                            DtEntry *left, DtEntry *right)
{
    const uint16_t *side_of_row = sides->by_row;
    uint32_t left_count = 0;
    DtEntry left_is_new = 0;
    DtEntry right_is_new = 0;

#ifdef DT_HAVE_AVX512
    if (sides->use_avx512)
        return dt_avx512_divide_list(list, count, sides, left, right);
#endif
    for (uint32_t i = 0; i < count; i++) {
        DtEntry entry = list[i];
        uint32_t goes_right = side_of_row[dt_entry_row(entry)];

        left[left_count] = entry | left_is_new;
        right[i - left_count] = entry | right_is_new;
        left_is_new = (entry | left_is_new) & goes_right;
        right_is_new = (entry | right_is_new) & (goes_right ^ 1);
        left_count += goes_right ^ 1;
    }
    return left_count;
}

void dt_lists_divide(const DtHost *host, DtScratch *spare, const DtCriterion *criterion,
                     DtLists lists, const uint16_t *sides)
{
    DtSides prepared = prepare_sides(criterion, sides);
    DtEntry *right = DT_SCRATCH(host, spare, DtEntry, lists.count + DT_LIST_SLACK);

    for (uint32_t feature = 0; feature < criterion->data.feature_count; feature++) {
        DtEntry *list = dt_list(lists, feature);
        uint32_t left_count = divide_list(list, lists.count, &prepared, list, right);

        memcpy(list + left_count, right, (lists.count - left_count) * sizeof(DtEntry));
        if (lists.count >= LONG_LIST)
            dt_check_cancel(host);
    }
}

void dt_lists_select(const DtHost *host, DtScratch *spare, const DtCriterion *criterion,
                     DtLists lists, const uint16_t *sides, DtLists kept)
{
    DtSides prepared = prepare_sides(criterion, sides);
    DtEntry *dropped = DT_SCRATCH(host, spare, DtEntry, lists.count + DT_LIST_SLACK);

    for (uint32_t feature = 0; feature < criterion->data.feature_count; feature++) {
        divide_list(dt_list(lists, feature), lists.count, &prepared, dt_list(kept, feature),
                    dropped);
        dt_check_cancel(host);
    }
}

static uint32_t count_observed(const DtEntry *list, uint32_t count)
{
    while (count > 0 && list[count - 1] & DT_ENTRY_MISSING)
        count--;
    return count;
}

static DtSide side_of_entry(const DtData *data, const DtSplit *split, const uint32_t *split_levels,
                            DtEntry entry)
{
    return dt_split_side(split, split_levels,
                         dt_data_value(data, dt_entry_row(entry), (uint32_t)split->feature));
}

static void set_sides(const DtEntry *list, uint32_t first, uint32_t end, DtSide side,
                      uint16_t *sides)
{
    for (uint32_t i = first; i < end; i++)
        sides[dt_entry_row(list[i])] = side;
}

void dt_lists_find_sides(DtLists lists, const DtData *data, const DtSplit *split,
                         const uint32_t *split_levels, uint16_t *sides)
{
    const DtEntry *list = dt_list(lists, (uint32_t)split->feature);
    uint32_t observed = count_observed(list, lists.count);

    set_sides(list, observed, lists.count, DT_NO_SIDE, sides);
    if (isnan(split->threshold)) {
        DtSide side = DT_LEFT;

        for (uint32_t i = 0; i < observed; i++) {
            if (i == 0 || list[i] & DT_ENTRY_NEW_VALUE)
                side = side_of_entry(data, split, split_levels, list[i]);
            sides[dt_entry_row(list[i])] = side;
        }
        return;
    }

    uint32_t first_right = 0;

    for (uint32_t end = observed; first_right < end;) {
        uint32_t middle = first_right + (end - first_right) / 2;

        if (side_of_entry(data, split, split_levels, list[middle]) == DT_LEFT)
            first_right = middle + 1;
        else
            end = middle;
    }
    set_sides(list, 0, first_right, DT_LEFT, sides);
    set_sides(list, first_right, observed, DT_RIGHT, sides);
}

static DT_INLINE void sum_entries(DtShape shape, const DtCriterion *criterion,
                                  const DtEntry *entries, uint32_t count, int64_t *sums)
{
    memset(sums, 0, dt_sums_width(shape) * sizeof(int64_t));
    for (uint32_t i = 0; i < count; i++)
        dt_sums_add_row(shape, criterion, sums, dt_entry_row(entries[i]));
}

static DtCutPoint walk_list(const DtWalk *walk, DtTally *tally, double enough)
{
    const DtLists *lists = walk->method;
    uint32_t count = lists->count;

    if (walk->missing != NULL)
        count -= (uint32_t)dt_sums_rows(walk->search->question.criterion->shape, walk->missing);
    return dt_walk_entries(walk, tally, dt_list(*lists, walk->feature), count, enough);
}

static DtWalk make_walk(DtSearch *search, void *method, uint32_t feature)
{
    const DtCriterion *criterion = search->question.criterion;
    const DtLists *lists = method;
    const DtEntry *list = dt_list(*lists, feature);
    uint32_t observed = count_observed(list, lists->count);
    DtWalk walk = {walk_list, search, method, feature, NULL};

    if (observed < lists->count) {
        DT_SPECIALIZED(criterion->shape, sum_entries, criterion, list + observed,
                       lists->count - observed, search->missing);
        walk.missing = search->missing;
    }
    return walk;
}

void dt_lists_search_feature(DtSearch *search, DtLists lists, uint32_t feature)
{
    const DtCriterion *criterion = search->question.criterion;
    const DtEntry *list = dt_list(lists, feature);
    DtWalk walk = make_walk(search, &lists, feature);

    if (!dt_search_is_categorical(search, feature)) {
        dt_search_ordered(&walk);
        return;
    }
    dt_levels_clear(search->host, &search->level_table, criterion);
    dt_levels_add_entries(search->host, &search->level_table, criterion, feature, list,
                          count_observed(list, lists.count));
    dt_search_levels(search, feature, walk.missing);
}

void dt_lists_search(DtSearch *search, DtLists lists)
{
    const DtQuestion *question = &search->question;

    dt_search_begin(search);
    for (uint32_t feature = 0; feature < question->criterion->data.feature_count; feature++) {
        if ((int32_t)feature == question->skipped_feature)
            continue;
        dt_lists_search_feature(search, lists, feature);

        /* No later feature can beat a perfect split. */
        if (question->wanted == 1 &&
            search->scores[feature] >= search->impurity - search->tolerance / 4)
            break;
    }
    dt_search_finish(search, make_walk, &lists);
}
