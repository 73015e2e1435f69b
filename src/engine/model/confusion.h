/* Counting rows by their actual and predicted class. */
#pragma once

#include "engine/model/model.h"

/* Holds only the cells that were added, since there may be thousands of classes. Starts zeroed. */
typedef struct DtConfusionMatrix {
    DtConfusion *cells;
    size_t count;
    size_t capacity;
} DtConfusionMatrix;

void dt_confusion_add(const DtHost *host, DtConfusionMatrix *matrix, DtConfusion cell);

/* Leaves one cell for each pair of classes, ordered by actual and then predicted. */
void dt_confusion_merge(const DtHost *host, DtConfusionMatrix *matrix);
