/* A model and its nodes in words, which every document and picture shares. */
#pragma once

#include "engine/model/statistics.h"
#include "render/text/condition.h"

/* "Classification tree for species". */
void dt_write_title(DtWriter *out, const DtModel *model, const DtWording *wording);

/* "150 rows, 3 leaves, cross-validated accuracy 95.3% (root alone 33.3%)". Not always ASCII. */
void dt_write_headline(DtWriter *out, const DtModel *model);

/* "leave-one-out", "10 folds, 100 repeats". */
void dt_write_folds(DtWriter *out, const DtModel *model);

/* One line at the head of a report, such as "Tree: 3 leaves, depth 2". */
typedef struct DtFact {
    const char *name;
    const char *value;
} DtFact;

/* Those that apply to the model, and then one with a NULL name. */
const DtFact *dt_facts(const DtFormatter *formatter, const DtModel *model);

/* With digits enough to tell it from the means of other nodes. */
void dt_write_mean(DtWriter *out, const DtModel *model, uint32_t target, double mean);

/* "setosa (98%)", "mean 21.5", or the largest means of several targets. */
void dt_write_prediction(DtWriter *out, const DtModel *model, int32_t node,
                         const DtWording *wording);

/* "50 rows", with their weight if it differs. */
void dt_write_node_size(DtWriter *out, const DtModel *model, int32_t node);
