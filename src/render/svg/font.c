/* Measuring and wrapping text from a table of widths, since the server has no fonts. */
#include "render/svg/canvas.h"

#include <math.h>

#define NO_BREAK_SPACE 0xA0
#define LESS_OR_EQUAL 0x2264
#define GREATER_OR_EQUAL 0x2265

/* Helvetica's printable ASCII characters, in hundredths of the font size. */
static const uint8_t ascii_widths[] = {
    28, 28, 36, 56, 56, 89, 67, 20, 34,  34, 39, 59, 28, 34, 28, 28, 56, 56, 56, 56, 56, 56, 56, 56,
    56, 56, 28, 28, 59, 59, 59, 56, 102, 67, 67, 73, 73, 67, 62, 78, 73, 28, 50, 67, 56, 84, 73, 78,
    67, 78, 73, 67, 62, 73, 67, 95, 67,  67, 62, 28, 28, 28, 47, 56, 34, 56, 56, 50, 56, 56, 28, 56,
    56, 23, 23, 50, 23, 84, 56, 56, 56,  56, 34, 50, 28, 56, 50, 73, 50, 50, 50, 34, 26, 34, 59};

static int relative_width(uint32_t code)
{
    if (code >= ' ' && code <= '~')
        return ascii_widths[code - ' '];
    if (code == NO_BREAK_SPACE)
        return ascii_widths[0];
    if (code == LESS_OR_EQUAL || code == GREATER_OR_EQUAL)
        return ascii_widths['<' - ' '];

    /* Latin, Greek and Cyrillic; then the wide scripts; then emoji. */
    return code < 0x530 ? 80 : code < 0x1F000 ? 105 : 130;
}

static double character_width(uint32_t code, const DtFont *font)
{
    return (relative_width(code) + (font->bold ? 6 : 0)) * font->size / 100.0;
}

double dt_text_width(const char *text, const DtFont *font)
{
    double width = 0;

    while (*text != '\0')
        width += character_width(dt_next_character(&text), font);
    return width;
}

static bool is_operator(uint32_t code)
{
    return code == '<' || code == '>' || code == '=' || code == LESS_OR_EQUAL ||
           code == GREATER_OR_EQUAL;
}

/* How good a break between two characters is. An operator stays with what follows it. */
static int break_merit(uint32_t before, uint32_t after)
{
    if (after != ' ')
        return before == '_' ? 1 : 0;
    return before == ',' ? 3 : is_operator(before) ? 1 : 2;
}

/* The best break that fits, and the last of equals. A line holds at least one character. */
static const char *line_end(const char *text, const DtFont *font, double max_width)
{
    const char *best = text;
    const char *next = text;
    uint32_t previous = 0;
    int best_merit = 0;
    double width = 0;

    while (*next != '\0' && *next != '\n') {
        const char *here = next;
        uint32_t code = dt_next_character(&next);
        int merit = break_merit(previous, code);

        /* A comma earns no preference if it would leave the line under half full. */
        if (width < max_width / 2)
            merit = DT_MIN(merit, 2);
        if (here > text && merit >= best_merit) {
            best = here;
            best_merit = merit;
        }
        width += character_width(code, font);
        if (width > max_width && best > text)
            return best;
        previous = code;
    }
    return next;
}

DtParagraph dt_wrap(const DtFormatter *formatter, const char *text, const DtFont *font,
                    double max_width)
{
    DtParagraph paragraph = {.font = font};
    DtWriter lines = dt_writer(formatter);

    while (*text != '\0') {
        const char *end = line_end(text, font, max_width);
        size_t start = lines.length;

        dt_write_bytes(&lines, text, end - text);
        paragraph.width = fmax(paragraph.width, dt_text_width(lines.text + start, font));
        paragraph.line_count++;
        dt_write_bytes(&lines, "", 1);
        text = end + (*end == ' ' || *end == '\n');
    }
    paragraph.lines = lines.text;
    return paragraph;
}
