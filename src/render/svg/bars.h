/*
 * The bar charts under a tree's leaves. They form a table: a column for each leaf, a row for each
 * class or target, and the legend at the head of the rows, so that no reader depends on colour.
 */
#pragma once

#include "render/svg/canvas.h"

#define DT_MAX_BAR_ROWS 32

typedef struct DtBarRow {
    int32_t index; /* of the class or target */
    const char *name;
    double low; /* the values at the two ends of a column */
    double high;
} DtBarRow;

typedef struct DtBars {
    const DtModel *model;
    DtBarRow rows[DT_MAX_BAR_ROWS];
    int32_t row_count;
    double row_height;
    double legend_width;
    double value_width; /* 0 when the values are not written beside the bars */
} DtBars;

/* Chooses the rows and their scales for these nodes. */
DtBars dt_plan_bars(const DtFormatter *formatter, const DtModel *model, const int32_t *nodes,
                    int32_t node_count);

static inline double dt_bars_height(const DtBars *bars)
{
    return bars->row_count * bars->row_height;
}

double dt_bars_min_width(const DtBars *bars);

void dt_draw_bar_legend(DtWriter *out, const DtBars *bars, double top);

void dt_draw_bars(DtWriter *out, const DtBars *bars, int32_t node, double left, double top,
                  double width);

void dt_write_bars_caption(DtWriter *out, const DtBars *bars);
