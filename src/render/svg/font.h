/* Measuring and wrapping text without a font at hand. */
#pragma once

#include "render/text/writer.h"

/* These have the same widths. */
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
