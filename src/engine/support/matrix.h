/* Rows of doubles that can be appended to without moving them all, and that start small. */
#pragma once

#include "engine/support/host.h"

typedef struct DtMatrix {
    size_t width;
    size_t rows;
    size_t capacity;
    int block_shift; /* a full block holds 1 << block_shift rows */
    double **blocks;
    size_t block_capacity;
} DtMatrix;

/* Allocates nothing. */
void dt_matrix_init(DtMatrix *matrix, size_t width);
void dt_matrix_grow(const DtHost *host, DtMatrix *matrix);

/* Rows that lie end to end at `*block`, and cannot be appended to. */
static inline DtMatrix dt_matrix_of_block(double **block, size_t rows, size_t width)
{
    /* No row's number reaches this shift. */
    return (DtMatrix){.width = width, .rows = rows, .block_shift = 32, .blocks = block};
}

static inline double *dt_matrix_row(const DtMatrix *matrix, size_t row)
{
    size_t in_block = row & (((size_t)1 << matrix->block_shift) - 1);

    return matrix->blocks[row >> matrix->block_shift] + in_block * matrix->width;
}

/* Returns the new row, for the caller to fill. */
static inline double *dt_matrix_append(const DtHost *host, DtMatrix *matrix)
{
    if (matrix->rows == matrix->capacity)
        dt_matrix_grow(host, matrix);
    return dt_matrix_row(matrix, matrix->rows++);
}
