/* The features' importance, as a bar chart. */
#include "render/svg/plots.h"

#include "render/text/describe.h"
#include "render/text/ranking.h"

#define MAX_BARS 25
#define ROW_HEIGHT 22
#define BAR_HEIGHT 14
#define LONGEST_BAR 300
#define VALUE_WIDTH 48
#define GAP 7

static void write_caption(DtWriter *out, const DtModel *model, uint32_t drawn, uint32_t used)
{
    if (used == 0) {
        dt_write(out, "No split lowers the impurity, so no feature has any importance.");
        return;
    }
    if (used > drawn) {
        dt_write_count(out, used - drawn, "less important feature is",
                       "less important features are");
        dt_write(out, " not drawn. ");
    }
    if (model->feature_count > used) {
        dt_write_count(out, model->feature_count - used, "other feature adds",
                       "other features add");
        dt_write(out, " nothing to this tree.");
    }
}

DtPicture dt_plot_importance(const DtFormatter *formatter, const DtModel *model)
{
    const double *importances = dt_importances(formatter->host, model);
    const DtRanked *ranked = dt_rank(formatter->host, importances, model->feature_count);
    DtPicture picture = dt_picture(formatter);
    DtWriter names[MAX_BARS];
    double left = 0;
    uint32_t used = 0;

    while (used < model->feature_count && ranked[used].value > 0)
        used++;

    uint32_t drawn = DT_MIN(used, MAX_BARS);

    for (uint32_t i = 0; i < drawn; i++) {
        names[i] = dt_writer(formatter);
        dt_write_name(&names[i], dt_feature_name(model, ranked[i].index),
                      dt_picture_wording.max_name_characters);
        left = fmax(left, ceil(dt_text_width(names[i].text, &dt_label_font)) + GAP);
    }
    for (uint32_t i = 0; i < drawn; i++) {
        double middle = (i + 0.5) * ROW_HEIGHT;
        double length = LONGEST_BAR * dt_fraction(ranked[i].value, 0, ranked[0].value);
        DtWriter value = dt_writer(formatter);

        dt_write_percent(&value, ranked[i].value);
        dt_begin_group(&picture.drawing, dt_feature_name(model, ranked[i].index));
        dt_draw_text(&picture.drawing, left - GAP, middle, &dt_label_font, DT_ANCHOR_END,
                     names[i].text);
        dt_draw_box(&picture.drawing, left, middle - BAR_HEIGHT / 2.0, length, BAR_HEIGHT,
                    dt_series_color(0));
        dt_draw_text(&picture.drawing, left + length + GAP, middle, &dt_small_font, DT_ANCHOR_START,
                     value.text);
        dt_end_group(&picture.drawing);
    }
    picture.width = left + LONGEST_BAR + GAP + VALUE_WIDTH;
    picture.height = drawn * ROW_HEIGHT;

    dt_write(&picture.title, "Importance of the features");
    dt_write(&picture.subtitle, "Share of the fall in impurity");
    if (model->summary.missing == DT_MISSING_SURROGATE)
        dt_write(&picture.subtitle, ", with credit for surrogate splits");
    write_caption(&picture.caption, model, drawn, used);
    return picture;
}
