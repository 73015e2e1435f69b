/* Drawing in SVG. Styles are attributes, so that a picture can sit inside any page. */
#pragma once

#include "render/text/writer.h"

#define DT_MARGIN 16

#define DT_INK "#1f2933"
#define DT_MUTED "#5f6b76"
#define DT_OUTLINE "#aab3bc"
#define DT_FAINT "#e4e8ec"
#define DT_WASH "#f4f6f8"
#define DT_PAPER "#ffffff"

/* These fonts share their character widths, so font.c can measure them all. */
#define DT_FONT_FAMILY "Helvetica, Arial, 'Liberation Sans', sans-serif"

typedef struct DtFont {
    int size;
    bool bold;
    const char *color;
} DtFont;

static inline double dt_line_height(const DtFont *font)
{
    return font->size + 3;
}

/* In pixels. It errs on the wide side. */
double dt_text_width(const char *text, const DtFont *font);

typedef struct DtParagraph {
    const DtFont *font;
    const char *lines; /* one after the other, each terminated */
    int line_count;
    double width;
} DtParagraph;

/* Breaks at newlines, and between words where it can. */
DtParagraph dt_wrap(const DtFormatter *formatter, const char *text, const DtFont *font,
                    double max_width);

static inline double dt_paragraph_height(const DtParagraph *paragraph)
{
    return paragraph->line_count * dt_line_height(paragraph->font);
}

extern const DtFont dt_label_font;
extern const DtFont dt_strong_font;
extern const DtFont dt_small_font;

/* Colours that stay apart under colour blindness. They repeat after eight. */
const char *dt_series_color(int32_t index);

typedef enum DtAnchor {
    DT_ANCHOR_START,
    DT_ANCHOR_MIDDLE,
    DT_ANCHOR_END
} DtAnchor;

/* `y` is the middle of the line. */
void dt_draw_text(DtWriter *out, double x, double y, const DtFont *font, DtAnchor anchor,
                  const char *text);

void dt_draw_paragraph(DtWriter *out, double x, double top, const DtParagraph *paragraph,
                       DtAnchor anchor);

void dt_draw_box(DtWriter *out, double x, double y, double width, double height, const char *fill);

void dt_draw_line(DtWriter *out, double x1, double y1, double x2, double y2, const char *color,
                  bool dashed);

/* Opens a group that shows `tooltip` under the pointer. */
void dt_begin_group(DtWriter *out, const char *tooltip);
void dt_end_group(DtWriter *out);

/* Where a value lies between two others, clamped to 0..1; 0 if that is undefined. */
double dt_fraction(double value, double low, double high);

/* A drawing, with its origin at its top left, and the words around it. Texts may be empty. */
typedef struct DtPicture {
    DtWriter title;
    DtWriter subtitle;
    DtWriter drawing;
    DtWriter caption;
    double width; /* of the drawing */
    double height;
} DtPicture;

DtPicture dt_picture(const DtFormatter *formatter);

/* `standalone` adds the XML namespace, which a picture inside an HTML page does not need. */
void dt_write_picture(DtWriter *out, const DtPicture *picture, bool standalone);
