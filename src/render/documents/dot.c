/* A tree for Graphviz. */
#include "render/documents/documents.h"

#include "render/svg/canvas.h"
#include "render/text/describe.h"

/* Graphviz refuses a string of over 16 kB, which these limits keep clear of. */
static const DtWording dot_wording = {60, 100, 60, false};

/* Writes `text` as a label, and clears it. Graphviz reads entities, and backslashes as escapes. */
static void write_label_attribute(DtWriter *out, DtWriter *text, DtWriter *markup)
{
    dt_write_markup(markup, text->text);
    dt_write(out, "label=\"");
    for (const char *next = markup->text; *next != '\0'; next++) {
        if (*next == '\n')
            dt_write(out, "\\n");
        else if (*next == '\\')
            dt_write(out, "\\\\");
        else
            dt_write_bytes(out, next, 1);
    }
    dt_write(out, "\"");
    dt_writer_clear(text);
    dt_writer_clear(markup);
}

void dt_write_dot(DtWriter *out, const DtModel *model)
{
    DtWriter text = dt_writer(out->formatter);
    DtWriter markup = dt_writer(out->formatter);
    DtWalk walk = dt_walk_start(out->formatter->host, model, DT_MAX_DEPTH);

    dt_write(out, "digraph dtree {\n  graph [fontname=Helvetica, ordering=out, labelloc=t, ");
    dt_write_title(&text, model, &dot_wording);
    write_label_attribute(out, &text, &markup);
    dt_write(out, "];\n"
                  "  node [fontname=Helvetica, fontsize=11, shape=box, style=\"rounded,filled\", "
                  "color=\"" DT_MUTED "\", fillcolor=white];\n"
                  "  edge [fontname=Helvetica, fontsize=11, color=\"" DT_MUTED "\"];\n");

    while (dt_walk_next(&walk)) {
        dt_writef(&text, "[%d] ", walk.node + 1);
        dt_write_prediction(&text, model, walk.node, &dot_wording);
        dt_write(&text, "\n");
        dt_write_node_size(&text, model, walk.node);
        dt_writef(out, "  %d [", walk.node + 1);
        write_label_attribute(out, &text, &markup);
        if (dt_walk_at_tip(&walk))
            dt_writef(out, ", fillcolor=\"%s40\"",
                      dt_series_color(DT_MAX(dt_node_prediction(model, walk.node).label, 0)));
        dt_write(out, "];\n");
        if (walk.depth == 0)
            continue;

        /* The spaces keep the label off its edge. */
        dt_write(&text, " ");
        dt_write_last_branch(&text, &walk, &dot_wording);
        dt_write(&text, "  ");
        dt_writef(out, "  %d -> %d [", walk.path[walk.depth - 1] + 1, walk.node + 1);
        write_label_attribute(out, &text, &markup);
        dt_write(out, "];\n");
    }
    dt_write(out, "}");
}
