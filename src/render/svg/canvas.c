#include "render/svg/canvas.h"

#include <math.h>
#include <string.h>

#define MIN_PICTURE_WIDTH 400
#define MAX_CAPTION_WIDTH 900
#define BLOCK_GAP 14

/* From the middle of a line down to its baseline, as a share of the font size. */
#define BASELINE_DROP 0.35

const DtFont dt_label_font = {12, false, DT_INK};
const DtFont dt_strong_font = {12, true, DT_INK};
const DtFont dt_small_font = {11, false, DT_MUTED};

static const DtFont title_font = {16, true, DT_INK};
static const DtFont subtitle_font = {12, false, DT_MUTED};

const char *dt_series_color(int32_t index)
{
    /* The palette of Okabe and Ito, with a darker yellow and grey for black. */
    static const char *const colors[] = {"#0072b2", "#e69f00", "#009e73", "#cc79a7",
                                         "#56b4e9", "#d55e00", "#e0d030", "#555555"};

    return colors[index % (sizeof(colors) / sizeof(colors[0]))];
}

void dt_draw_text(DtWriter *out, double x, double y, const DtFont *font, DtAnchor anchor,
                  const char *text)
{
    static const char *const anchors[] = {"", " text-anchor=\"middle\"", " text-anchor=\"end\""};

    dt_writef(out, "<text x=\"%.1f\" y=\"%.1f\" font-size=\"%d\" fill=\"%s\"%s%s>", x,
              y + font->size * BASELINE_DROP, font->size, font->color,
              font->bold ? " font-weight=\"bold\"" : "", anchors[anchor]);
    dt_write_markup(out, text);
    dt_write(out, "</text>\n");
}

void dt_draw_paragraph(DtWriter *out, double x, double top, const DtParagraph *paragraph,
                       DtAnchor anchor)
{
    double height = dt_line_height(paragraph->font);
    const char *line = paragraph->lines;

    for (int i = 0; i < paragraph->line_count; i++) {
        dt_draw_text(out, x, top + (i + 0.5) * height, paragraph->font, anchor, line);
        line += strlen(line) + 1;
    }
}

void dt_draw_box(DtWriter *out, double x, double y, double width, double height, const char *fill)
{
    dt_writef(out, "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\" fill=\"%s\"/>\n", x,
              y, width, height, fill);
}

void dt_draw_line(DtWriter *out, double x1, double y1, double x2, double y2, const char *color,
                  bool dashed)
{
    dt_writef(out, "<path d=\"M%.1f %.1fL%.1f %.1f\" stroke=\"%s\"%s/>\n", x1, y1, x2, y2, color,
              dashed ? " stroke-dasharray=\"4 3\"" : "");
}

void dt_begin_group(DtWriter *out, const char *tooltip)
{
    dt_write(out, "<g><title>");
    dt_write_markup(out, tooltip);
    dt_write(out, "</title>\n");
}

void dt_end_group(DtWriter *out)
{
    dt_write(out, "</g>\n");
}

double dt_fraction(double value, double low, double high)
{
    return fmin(fmax((value - low) / (high - low), 0), 1);
}

DtPicture dt_picture(const DtFormatter *formatter)
{
    return (DtPicture){.title = dt_writer(formatter),
                       .subtitle = dt_writer(formatter),
                       .drawing = dt_writer(formatter),
                       .caption = dt_writer(formatter)};
}

void dt_write_picture(DtWriter *out, const DtPicture *picture, bool standalone)
{
    const DtFormatter *formatter = out->formatter;
    double width = fmax(picture->width, MIN_PICTURE_WIDTH);
    DtParagraph title = dt_wrap(formatter, picture->title.text, &title_font, width);
    DtParagraph subtitle = dt_wrap(formatter, picture->subtitle.text, &subtitle_font, width);
    DtParagraph caption =
        dt_wrap(formatter, picture->caption.text, &dt_small_font, fmin(width, MAX_CAPTION_WIDTH));
    double subtitle_top = DT_MARGIN + dt_paragraph_height(&title) + 2;
    double drawing_top = subtitle_top + dt_paragraph_height(&subtitle) + BLOCK_GAP;
    double caption_top = drawing_top + picture->height + (caption.line_count > 0 ? BLOCK_GAP : 0);
    double full_width = ceil(width) + 2 * DT_MARGIN;
    double full_height = ceil(caption_top + dt_paragraph_height(&caption)) + DT_MARGIN;

    dt_writef(out,
              "<svg%s role=\"img\" width=\"%.0f\" height=\"%.0f\" viewBox=\"0 0 %.0f %.0f\" "
              "font-family=\"" DT_FONT_FAMILY "\">\n<title>",
              standalone ? " xmlns=\"http://www.w3.org/2000/svg\"" : "", full_width, full_height,
              full_width, full_height);
    dt_write_markup(out, picture->title.length > 0 ? picture->title.text : picture->subtitle.text);
    dt_write(out, "</title>\n");
    dt_draw_box(out, 0, 0, full_width, full_height, DT_PAPER);
    dt_draw_paragraph(out, DT_MARGIN, DT_MARGIN, &title, DT_ANCHOR_START);
    dt_draw_paragraph(out, DT_MARGIN, subtitle_top, &subtitle, DT_ANCHOR_START);
    dt_writef(out, "<g transform=\"translate(%.0f %.0f)\">\n",
              DT_MARGIN + (width - picture->width) / 2, drawing_top);
    dt_write(out, picture->drawing.text);
    dt_end_group(out);
    dt_draw_paragraph(out, DT_MARGIN, caption_top, &caption, DT_ANCHOR_START);
    dt_write(out, "</svg>");
}
