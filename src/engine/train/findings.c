/* Looking over a trained model's features for the usual traps. No finding changes the model. */
#include "engine/model/statistics.h"
#include "engine/support/hash.h"
#include "engine/train/finish.h"

/* So many rows show any effect that is worth a word. */
#define MAX_EXAMINED_ROWS 8192

/* In fewer rows, different numbers may be chance, and a perfect feature may be honest. */
#define MIN_COUNTED_ROWS 10
#define MIN_ROWS_FOR_GIVING_AWAY 300

/* Shares of the root's impurity. */
#define GIVING_AWAY_SHARE 0.99
#define MIN_MISSING_SHARE 0.01

/* "IS NULL" must gain this many times what chance would, and what the tree got from the feature. */
#define MIN_MISSING_TIMES_CHANCE 20
#define MIN_MISSING_TIMES_TREE 1.5

typedef struct Examination {
    const DtHost *host;
    const DtModel *model;
    const DtData *data;
    uint32_t *rows;
    uint32_t row_count;
    double *values; /* of the feature at hand, in those rows */
} Examination;

/* One from each equal stretch, at random, since even steps could fall in with a pattern. */
static uint32_t *draw_rows(const DtHost *host, uint64_t all, uint32_t count)
{
    uint32_t *rows = DT_NEW(host, uint32_t, count);

    for (uint32_t i = 0; i < count; i++) {
        uint64_t first = i * all / count;

        rows[i] = (uint32_t)(first + dt_hash_mix(i) % ((i + 1) * all / count - first));
    }
    return rows;
}

/* By feature, as shares of the root's impurity. */
static double *shown_gains(const DtHost *host, const DtModel *model)
{
    double *gains = DT_NEW_ZEROED(host, double, model->feature_count);

    for (int32_t node = 0; node < (int32_t)model->node_count; node = dt_next_shown(model, node)) {
        if (!dt_model_is_leaf(model, node) && model->nodes[0].impurity > 0)
            gains[model->splits[model->nodes[node].split].feature] +=
                dt_node_gain(model, node) / model->nodes[0].impurity;
    }
    return gains;
}

/* Returns how many are missing. */
static uint32_t read_feature(const Examination *exam, uint32_t feature)
{
    uint32_t missing = 0;

    for (uint32_t i = 0; i < exam->row_count; i++) {
        exam->values[i] = dt_data_value(exam->data, exam->rows[i], feature);
        missing += isnan(exam->values[i]) != 0;
    }
    dt_check_cancel(exam->host);
    return missing;
}

/* Whether the values all differ, and run from 0 or 1 to the number of rows at most. */
static bool counts_rows(const Examination *exam)
{
    int64_t last = exam->model->nodes[0].rows + exam->model->summary.rows_skipped;

    for (uint32_t i = 0; i < exam->row_count; i++) {
        double value = exam->values[i];

        if (!(value >= 0 && value <= (double)last && value == floor(value)))
            return false;
    }

    DtEntry *order = DT_NEW(exam->host, DtEntry, exam->row_count);
    DtScratch scratch = {0};
    bool all_differ = true;

    dt_sort(exam->host, &scratch, exam->values, exam->row_count, order);
    for (uint32_t i = 1; i < exam->row_count; i++)
        all_differ &= (order[i] & DT_ENTRY_NEW_VALUE) != 0;
    dt_release(exam->host, scratch.memory);
    dt_release(exam->host, order);
    return all_differ;
}

/* Adds a row's scaled targets, or its class's indicator, times a factor. */
static void add_targets(const DtData *data, uint32_t row, double factor, double *sums)
{
    if (data->class_count > 0)
        sums[data->labels[row]] += factor;
    for (int32_t t = 0; t < data->target_count; t++)
        sums[t] += factor * dt_data_targets(data, row)[t] * data->target_scales[t];
}

/* What the split "IS NULL" gains, as a share of the impurity; or 0 if chance could gain as much. */
static double gain_of_is_null(const Examination *exam)
{
    const DtNode *root = &exam->model->nodes[0];
    size_t width = (size_t)exam->data->class_count + (size_t)exam->data->target_count;
    uint32_t rows_per_check = dt_rows_per_check(width);

    /* Each is for the rows with a value, and then for those without. */
    double *sums = DT_NEW_ZEROED(exam->host, double, 2 * width);
    double weights[2] = {0};
    double squared_weights[2] = {0};
    double distance = 0;

    for (uint32_t i = 0; i < exam->row_count; i++) {
        int side = isnan(exam->values[i]) != 0;
        double weight = dt_data_weight(exam->data, exam->rows[i]);

        add_targets(exam->data, exam->rows[i], weight, sums + side * width);
        weights[side] += weight;
        squared_weights[side] += weight * weight;
        if (i % rows_per_check == 0)
            dt_check_cancel(exam->host);
    }
    for (size_t k = 0; k < width; k++) {
        double difference = sums[k] / weights[0] - sums[width + k] / weights[1];

        distance += difference * difference;
    }
    dt_release(exam->host, sums);

    double variance = root->impurity / root->weight;
    double by_chance = variance * (squared_weights[0] / weights[0] / weights[0] +
                                   squared_weights[1] / weights[1] / weights[1]);
    double share = weights[1] / (weights[0] + weights[1]);

    if (!(distance > MIN_MISSING_TIMES_CHANCE * by_chance && variance > 0))
        return 0;
    return distance * share * (1 - share) / variance;
}

static uint8_t examine_feature(const Examination *exam, uint32_t feature, double gain)
{
    const DtModel *model = exam->model;
    bool ignores_missing = model->summary.missing == DT_MISSING_MAJORITY;
    bool may_count = gain > 0 && dt_is_number(model->features[feature].type) &&
                     exam->row_count >= MIN_COUNTED_ROWS;
    uint32_t missing = ignores_missing || may_count ? read_feature(exam, feature) : 0;
    uint8_t findings = 0;

    if (may_count && counts_rows(exam))
        findings |= DT_COUNTS_ROWS;
    if (ignores_missing && missing > 0 && missing < exam->row_count &&
        gain_of_is_null(exam) > fmax(MIN_MISSING_SHARE, MIN_MISSING_TIMES_TREE * gain))
        findings |= DT_HOLES_PREDICT;
    if (gain >= GIVING_AWAY_SHARE && model->feature_count > 1 &&
        model->nodes[0].rows >= MIN_ROWS_FOR_GIVING_AWAY)
        findings |= DT_GIVES_TARGET_AWAY;
    return findings;
}

const uint8_t *dt_examine_features(const DtHost *host, const DtModel *model, const DtData *data)
{
    uint32_t row_count = DT_MIN(data->row_count, MAX_EXAMINED_ROWS);
    Examination exam = {
        .host = host,
        .model = model,
        .data = data,
        .rows = draw_rows(host, data->row_count, row_count),
        .row_count = row_count,
        .values = DT_NEW(host, double, row_count),
    };
    const double *gains = shown_gains(host, model);
    uint8_t *findings = DT_NEW(host, uint8_t, model->feature_count);

    for (uint32_t feature = 0; feature < model->feature_count; feature++)
        findings[feature] = examine_feature(&exam, feature, gains[feature]);
    return findings;
}
