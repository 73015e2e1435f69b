#include "engine/split/lists.h"

/* Lists shorter than this are not worth a check for cancellation each. */
#define LONG_LIST 1024

DtLists dt_lists_reserve(const DtHost *host, DtScratch *scratch, const DtData *data, uint32_t count)
{
    size_t entries = (size_t)count * data->feature_count + DT_LIST_SLACK;

    return (DtLists){DT_SCRATCH(host, scratch, DtEntry, entries), count, count};
}

static DtRowSides prepare_sides(const DtData *data, const uint16_t *by_row)
{
    DtRowSides sides = {.by_row = by_row, .row_count = data->row_count};

    if (data->kernels->pack_sides != NULL)
        data->kernels->pack_sides(&sides);
    return sides;
}

void dt_lists_divide(const DtHost *host, DtScratch *spare, const DtData *data, DtLists lists,
                     const uint16_t *sides)
{
    DtRowSides prepared = prepare_sides(data, sides);
    DtEntry *right = DT_SCRATCH(host, spare, DtEntry, lists.count + DT_LIST_SLACK);

    for (uint32_t feature = 0; feature < data->feature_count; feature++) {
        DtEntry *list = dt_list(lists, feature);
        uint32_t left_count = data->kernels->divide_list(list, lists.count, &prepared, list, right);

        memcpy(list + left_count, right, (lists.count - left_count) * sizeof(DtEntry));
        if (lists.count >= LONG_LIST)
            dt_check_cancel(host);
    }
}

void dt_lists_select(const DtHost *host, DtScratch *spare, const DtData *data, DtLists lists,
                     const uint16_t *sides, DtLists kept)
{
    DtRowSides prepared = prepare_sides(data, sides);
    DtEntry *dropped = DT_SCRATCH(host, spare, DtEntry, lists.count + DT_LIST_SLACK);

    for (uint32_t feature = 0; feature < data->feature_count; feature++) {
        data->kernels->divide_list(dt_list(lists, feature), lists.count, &prepared,
                                   dt_list(kept, feature), dropped);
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

static DT_INLINE void sum_entries(DtSumsLayout layout, const DtQuantizer *quantizer,
                                  const DtEntry *entries, uint32_t count, int64_t *sums)
{
    memset(sums, 0, dt_sums_width(layout) * sizeof(int64_t));
    for (uint32_t i = 0; i < count; i++)
        dt_sums_add_row(layout, quantizer, sums, dt_entry_row(entries[i]));
}

static DtCutPoint scan_list(const DtFeatureScan *scan, DtCandidate *candidate, double enough)
{
    const DtLists *lists = scan->method;
    uint32_t count = lists->count;

    if (scan->missing != NULL)
        count -= (uint32_t)dt_sums_rows(scan->search->goal.quantizer->layout, scan->missing);
    return dt_scan_entries(scan, candidate, dt_list(*lists, scan->feature), count, enough);
}

static DtFeatureScan make_scan(DtSearch *search, void *method, uint32_t feature)
{
    const DtQuantizer *quantizer = search->goal.quantizer;
    const DtLists *lists = method;
    const DtEntry *list = dt_list(*lists, feature);
    uint32_t observed = count_observed(list, lists->count);
    DtFeatureScan scan = {scan_list, search, method, feature, NULL};

    if (observed < lists->count) {
        DT_FOR_LAYOUT(quantizer->layout, sum_entries, quantizer, list + observed,
                      lists->count - observed, search->missing);
        scan.missing = search->missing;
    }
    return scan;
}

void dt_lists_search_feature(DtSearch *search, DtLists lists, uint32_t feature)
{
    const DtQuantizer *quantizer = search->goal.quantizer;
    const DtEntry *list = dt_list(lists, feature);
    DtFeatureScan scan = make_scan(search, &lists, feature);

    if (!dt_search_is_categorical(search, feature)) {
        dt_search_ordered(&scan);
        return;
    }
    dt_levels_clear(search->host, &search->level_table, quantizer);
    dt_levels_add_entries(search->host, &search->level_table, quantizer, feature, list,
                          count_observed(list, lists.count));
    dt_search_levels(search, feature, scan.missing);
}

void dt_lists_search(DtSearch *search, DtLists lists)
{
    const DtSearchGoal *goal = &search->goal;

    dt_search_begin(search);
    for (uint32_t feature = 0; feature < goal->quantizer->data.feature_count; feature++) {
        if ((int32_t)feature == goal->skipped_feature)
            continue;
        dt_lists_search_feature(search, lists, feature);

        /* No later feature can beat a perfect split. */
        if (goal->wanted == 1 &&
            search->scores[feature] >= search->impurity - search->tolerance / 4)
            break;
    }
    dt_search_finish(search, make_scan, &lists);
}
