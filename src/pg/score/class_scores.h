/* Accuracy of predicted labels. Classes are keyed by text, since the rows' models may differ. */
#pragma once

#include "pg/json_builder.h"
#include "pg/score/row.h"

typedef struct DtClassScores DtClassScores;

DtClassScores *dt_class_scores_new(MemoryContext memory);

/* Ignores an unlabelled row. */
void dt_class_scores_add(DtClassScores *scores, const DtRow *row);

/* Adds members to an open object. Returns the rows that were counted. */
int64 dt_class_scores_report(const DtClassScores *scores, DtJson *json);
