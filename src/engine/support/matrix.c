#include "engine/support/matrix.h"

#include <string.h>

/* Several huge pages, and still little to waste in the last block. */
#define MIN_BLOCK_BYTES ((size_t)4 * 1024 * 1024)
#define FIRST_ROWS 8

void dt_matrix_init(DtMatrix *matrix, size_t width)
{
    size_t row_bytes = DT_MAX(width, 1) * sizeof(double);

    *matrix = (DtMatrix){.width = width};
    while (row_bytes << matrix->block_shift < MIN_BLOCK_BYTES)
        matrix->block_shift++;
}

/* The first block doubles until it is full size; the others start so. */
void dt_matrix_grow(const DtHost *host, DtMatrix *matrix)
{
    size_t block_rows = (size_t)1 << matrix->block_shift;
    size_t block = matrix->capacity >> matrix->block_shift;
    size_t old_rows = matrix->capacity % block_rows;
    size_t rows = block > 0 ? block_rows : DT_MIN(DT_MAX(2 * old_rows, FIRST_ROWS), block_rows);

    matrix->blocks =
        dt_reserve(host, matrix->blocks, &matrix->block_capacity, block + 1, sizeof(double *));

    double *values = DT_NEW(host, double, rows * matrix->width);

    if (old_rows > 0) {
        memcpy(values, matrix->blocks[0], old_rows * matrix->width * sizeof(double));
        dt_release(host, matrix->blocks[0]);
    }
    matrix->blocks[block] = values;
    matrix->capacity += rows - old_rows;
}
