/* The pictures of a model. dt_write_picture turns each into SVG. */
#pragma once

#include "render/svg/canvas.h"

#define DT_FITTING_DEPTH (-1)

/* Drawn down to `max_depth`, or as far as reads well on a page. */
DtPicture dt_plot_tree(const DtFormatter *formatter, const DtModel *model, int32_t max_depth);

DtPicture dt_plot_cv(const DtFormatter *formatter, const DtModel *model);

DtPicture dt_plot_importance(const DtFormatter *formatter, const DtModel *model);
