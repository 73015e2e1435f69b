/* Turning the cells and records of a reply into a node's slices. */
#include "engine/passes/coordinator/steps.h"

static DtRowRecord *record_at(const DtCoordinator *coordinator, const DtPassReply *reply,
                              size_t index)
{
    return (DtRowRecord *)(reply->records +
                           index * dt_row_record_bytes(dt_reply_sums_layout(&coordinator->layout)));
}

DtExchange dt_exchange_open(const DtCoordinator *coordinator, const DtPassRequest *request,
                            DtPassReply *reply)
{
    uint32_t range_count = request->head.counts[DT_RANGES];
    size_t count =
        reply->record_bytes / dt_row_record_bytes(dt_reply_sums_layout(&coordinator->layout));
    uint32_t *ends = DT_NEW_ZEROED(coordinator->host, uint32_t, range_count + 1);
    DtRowRecord **records = DT_NEW(coordinator->host, DtRowRecord *, count);

    dt_expect_same_rows(coordinator, reply->record_bytes == request->head.record_bytes);
    for (size_t i = 0; i < count; i++) {
        if (record_at(coordinator, reply, i)->range >= range_count)
            dt_refuse_pass_message(coordinator->host);
        ends[record_at(coordinator, reply, i)->range + 1]++;
    }
    for (uint32_t range = 0; range < range_count; range++)
        ends[range + 1] += ends[range];
    dt_check_cancel(coordinator->host);
    for (size_t i = 0; i < count; i++)
        records[ends[record_at(coordinator, reply, i)->range]++] = record_at(coordinator, reply, i);
    return (DtExchange){request, reply, records, ends};
}

void dt_exchange_close(const DtCoordinator *coordinator, DtExchange *exchange)
{
    dt_release(coordinator->host, (void *)exchange->records);
    dt_release(coordinator->host, exchange->range_ends);
}

/* A reply has an output for every class, and a quantizer only for those in the node. */
static const int64_t *node_sums(const DtQuantizer *quantizer, DtCell *cell)
{
    int32_t classes = quantizer->data.class_count;

    if (classes == 0 || quantizer->layout.outputs == classes)
        return cell->sums;
    for (int32_t label = 0; label < classes; label++) {
        int64_t amount = cell->sums[label];

        cell->sums[label] = 0;
        cell->sums[quantizer->output_of_label[label]] += amount;
    }
    if (quantizer->layout.weighted)
        cell->sums[quantizer->layout.outputs] = cell->sums[classes];
    return cell->sums;
}

static void add_cells(DtSlices *slices, const DtQuantizer *quantizer, const DtPassReply *reply,
                      DtSpan cells)
{
    for (uint32_t i = 0; i < cells.count; i++) {
        DtCell *cell = dt_reply_cell(reply, cells.start + i);

        if (dt_cell_is_empty(cell))
            continue;
        slices->items[slices->count++] = (DtSlice){
            .low = dt_value_of_key(~cell->inverted_low_key),
            .high = dt_value_of_key(cell->high_key),
            .sums = node_sums(quantizer, cell),
            .kind = ~cell->inverted_low_key < cell->high_key ? DT_SLICE_OPEN : DT_SLICE_CLOSED,
        };
    }
}

uint32_t dt_feature_code(const DtCoordinator *coordinator, uint32_t feature, double value)
{
    uint64_t mixed_slots = 0;

    if (dt_is_categorical(coordinator->data.features[feature].type))
        return (uint32_t)value;
    return dt_code_of(&coordinator->codings[feature], value, &mixed_slots);
}

static int64_t *total_of(const DtHost *host, DtSumsLayout sums_layout, const DtSlices *slices)
{
    size_t width = dt_sums_width(sums_layout);
    int64_t *total = DT_NEW_ZEROED(host, int64_t, width);

    if (slices->missing != NULL)
        dt_sums_add(width, total, slices->missing);
    for (uint32_t i = 0; i < slices->count; i++)
        dt_sums_add(width, total, slices->items[i].sums);
    return total;
}

void dt_slices_from_histogram(DtCoordinator *coordinator, DtTopNode *node,
                              const DtExchange *exchange)
{
    const DtWindow *windows = (const DtWindow *)exchange->request->lists[DT_WINDOWS] +
                              dt_request_node(exchange->request, node->in_request)->windows;

    node->slices = DT_NEW_ZEROED(coordinator->host, DtSlices, coordinator->layout.features);
    for (uint32_t f = 0; f < coordinator->layout.features; f++) {
        DtSlices *slices = &node->slices[f];
        DtCell *missing = dt_reply_cell(exchange->reply, windows[f].first_cell + windows[f].bins);

        slices->items = DT_NEW(coordinator->host, DtSlice, windows[f].bins);
        add_cells(slices, node->quantizer, exchange->reply,
                  (DtSpan){windows[f].first_cell, windows[f].bins});
        if (!dt_cell_is_empty(missing))
            slices->missing = node_sums(node->quantizer, missing);
        if (slices->count > 0)
            node->codes[f] = (DtCodeRange){
                dt_feature_code(coordinator, f, slices->items[0].low),
                dt_feature_code(coordinator, f, slices->items[slices->count - 1].high)};
        dt_check_cancel(coordinator->host);
    }
    node->total = total_of(coordinator->host, node->quantizer->layout, &node->slices[0]);
}

static DtSpan records_in(const DtExchange *exchange, uint32_t range)
{
    uint32_t start = range > 0 ? exchange->range_ends[range - 1] : 0;

    return (DtSpan){start, exchange->range_ends[range] - start};
}

static void add_rows(DtCoordinator *coordinator, DtSlices *slices, const DtQuantizer *quantizer,
                     DtRowRecord **records, uint32_t count, DtRowSorter *sorter)
{
    double *values = DT_SCRATCH(coordinator->host, &sorter->values, double, 2 * (size_t)count);
    DtEntry *order = (DtEntry *)(values + count);

    for (uint32_t i = 0; i < count; i++)
        values[i] = records[i]->value;
    dt_sort(coordinator->host, &sorter->sort, values, count, order);
    for (uint32_t i = 0; i < count; i++) {
        DtRowRecord *record = records[dt_entry_row(order[i])];

        if (coordinator->layout.classes > 0) {
            if ((uint64_t)record->amounts[0] >= coordinator->layout.classes)
                dt_refuse_pass_message(coordinator->host);
            record->amounts[0] = quantizer->output_of_label[record->amounts[0]];
        }
        slices->items[slices->count++] = (DtSlice){.low = record->value,
                                                   .high = record->value,
                                                   .sums = record->amounts,
                                                   .kind = DT_SLICE_ROW};
    }
}

static void replace_open_slices(DtCoordinator *coordinator, const DtQuantizer *quantizer,
                                DtSlices *slices, const DtExchange *exchange, DtRowSorter *sorter)
{
    const DtRange *ranges = exchange->request->lists[DT_RANGES];
    DtSlice *old = slices->items;
    const DtSlice *old_end = old + slices->count;
    size_t most = slices->count;

    for (const DtSlice *slice = old; slice < old_end; slice++) {
        if (slice->range != 0)
            most +=
                ranges[slice->range - 1].cells.count + records_in(exchange, slice->range - 1).count;
    }
    slices->items = DT_NEW(coordinator->host, DtSlice, most);
    slices->count = 0;
    for (const DtSlice *slice = old; slice < old_end; slice++) {
        if (slice->range == 0) {
            slices->items[slices->count++] = *slice;
            continue;
        }

        DtSpan records = records_in(exchange, slice->range - 1);

        add_cells(slices, quantizer, exchange->reply, ranges[slice->range - 1].cells);
        if (records.count > 0)
            add_rows(coordinator, slices, quantizer, exchange->records + records.start,
                     records.count, sorter);
        dt_check_cancel(coordinator->host);
    }
    dt_release(coordinator->host, old);
}

void dt_slices_from_ranges(DtCoordinator *coordinator, DtTopNode *node, const DtExchange *exchange)
{
    DtSpan span = dt_request_node(exchange->request, node->in_request)->feature_ranges;
    const DtFeatureRanges *feature_ranges =
        (const DtFeatureRanges *)exchange->request->lists[DT_FEATURE_RANGES] + span.start;
    DtRowSorter sorter = {0};

    for (uint32_t i = 0; i < span.count; i++)
        replace_open_slices(coordinator, node->quantizer, &node->slices[feature_ranges[i].feature],
                            exchange, &sorter);
    dt_release(coordinator->host, sorter.values.memory);
    dt_release(coordinator->host, sorter.sort.memory);
}
