#include "engine/data/coding.h"

#include "engine/support/hash.h"

#define MAX_SAMPLE 4096

/* A value with this share of the rows gets a slot that nothing else falls in. */
#define HEAVY_SHARE (1.0 / 16)

/* The distinct values of a feature's sample, rising. */
typedef struct Sample {
    double *values;
    uint32_t *counts;
    uint32_t distinct;
    uint32_t size;
} Sample;

static Sample take_sample(const DtHost *host, DtRowSorter *sorter, const DtData *data,
                          uint32_t feature)
{
    uint32_t size = DT_MIN(MAX_SAMPLE, data->row_count / 4 + 1);
    double *drawn = DT_SCRATCH(host, &sorter->values, double, 3 * (size_t)size);
    Sample sample = {.values = drawn + size, .counts = (uint32_t *)(drawn + 2 * (size_t)size)};
    DtEntry *entries = sample.counts + size;

    for (uint32_t i = 0; i < size; i++) {
        uint64_t row = (i * (uint64_t)data->row_count + dt_hash_mix(i) % data->row_count) / size;

        drawn[i] = dt_data_value(data, (uint32_t)row, feature);
    }
    dt_sort(host, &sorter->sort, drawn, size, entries);
    for (; sample.size < size && !(entries[sample.size] & DT_ENTRY_MISSING); sample.size++) {
        if (entries[sample.size] & DT_ENTRY_NEW_VALUE) {
            sample.values[sample.distinct] = drawn[dt_entry_row(entries[sample.size])];
            sample.counts[sample.distinct++] = 0;
        }
        sample.counts[sample.distinct - 1]++;
    }
    return sample;
}

static bool is_heavy(const Sample *sample, uint32_t index)
{
    return sample->counts[index] > HEAVY_SHARE * sample->size && sample->values[index] < INFINITY;
}

/* Slots narrow towards both ends, where a few rows sway the gain most. Returns their number. */
static uint32_t choose_edges(const Sample *sample, double *edges)
{
    uint32_t free_slots = DT_SLOTS - 1;
    uint32_t light_values = 0;
    uint32_t light_rows = 0;

    for (uint32_t i = 0; i < sample->distinct; i++) {
        free_slots -= is_heavy(sample, i) ? 2 : 0;
        light_values += !is_heavy(sample, i);
        light_rows += is_heavy(sample, i) ? 0 : sample->counts[i];
    }

    uint32_t used = 0;
    uint32_t quantiles = 0;
    uint32_t passed_rows = 0;

    edges[used++] = -INFINITY;
    for (uint32_t i = 0; i < sample->distinct; i++) {
        double place = (double)quantiles / free_slots;

        if (is_heavy(sample, i)) {
            edges[used++] = sample->values[i];
            edges[used++] = nextafter(sample->values[i], INFINITY);
            continue;
        }
        passed_rows += sample->counts[i];

        /* The quantile 3p^2 - 2p^3 rises slowly near p = 0 and p = 1. */
        if (light_values <= free_slots ||
            passed_rows > place * place * (3 - 2 * place) * light_rows) {
            edges[used++] = sample->values[i];
            quantiles++;
        }
    }
    return used;
}

void dt_plan_coding(const DtHost *host, DtRowSorter *sorter, const DtData *data, uint32_t feature,
                    DtCoding *coding)
{
    *coding = (DtCoding){0};
    if (dt_is_categorical(data->features[feature].type)) {
        for (uint32_t slot = 0; slot < DT_SLOTS; slot++)
            coding->edges[slot] = slot;
        return;
    }

    Sample sample = take_sample(host, sorter, data, feature);
    uint32_t used = choose_edges(&sample, coding->edges);

    for (uint32_t slot = 1; slot < used; slot++) {
        double end = slot + 1 < used ? coding->edges[slot + 1] : sample.values[sample.distinct - 1];
        double slope = DT_CODES_PER_SLOT / (end - coding->edges[slot]);

        coding->slopes[slot] = slope > 0 && isfinite(slope) ? slope : 0;
    }
    for (uint32_t slot = used; slot < DT_SLOTS; slot++)
        coding->edges[slot] = NAN;
}
