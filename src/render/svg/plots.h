/* The pictures of a model. dt_write_figure turns each into SVG. */
#pragma once

#include "render/svg/canvas.h"

#define DT_FITTING_DEPTH (-1)

/* Drawn down to `max_depth`, or as far as reads well on a page. */
DtFigure dt_plot_tree(const DtFormatter *formatter, const DtModel *model, int32_t max_depth);

DtFigure dt_plot_cv(const DtFormatter *formatter, const DtModel *model);

DtFigure dt_plot_importance(const DtFormatter *formatter, const DtModel *model);
