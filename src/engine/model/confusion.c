#include "engine/model/confusion.h"

#include "engine/support/sort.h"

/* Past this many cells, merge before growing, so that memory follows the different pairs. */
#define MANY_CELLS 65536

void dt_confusion_add(const DtHost *host, DtConfusionMatrix *matrix, DtConfusion cell)
{
    if (matrix->count == matrix->capacity) {
        if (matrix->count >= MANY_CELLS)
            dt_confusion_merge(host, matrix);
        matrix->cells = dt_reserve(host, matrix->cells, &matrix->capacity, 2 * matrix->count + 1,
                                   sizeof(DtConfusion));
    }
    matrix->cells[matrix->count++] = cell;
}

void dt_confusion_merge(const DtHost *host, DtConfusionMatrix *matrix)
{
    uint32_t count = (uint32_t)matrix->count;
    double *pairs = DT_NEW(host, double, count);
    DtEntry *order = DT_NEW(host, DtEntry, count);
    DtScratch scratch = {0};
    DtConfusionMatrix merged = {0};

    for (uint32_t i = 0; i < count; i++)
        pairs[i] = (double)matrix->cells[i].actual * DT_MAX_CLASSES + matrix->cells[i].predicted;
    dt_sort(host, &scratch, pairs, count, order);
    for (uint32_t i = 0; i < count; i++)
        merged.capacity += order[i] & DT_ENTRY_NEW_VALUE;
    merged.cells = DT_NEW(host, DtConfusion, merged.capacity);
    for (uint32_t i = 0; i < count; i++) {
        DtConfusion cell = matrix->cells[dt_entry_row(order[i])];

        if (order[i] & DT_ENTRY_NEW_VALUE)
            merged.cells[merged.count++] = cell;
        else
            merged.cells[merged.count - 1].rows += cell.rows;
        dt_check_cancel_at(host, i);
    }
    dt_release(host, pairs);
    dt_release(host, order);
    dt_release(host, scratch.memory);
    dt_release(host, matrix->cells);
    *matrix = merged;
}
