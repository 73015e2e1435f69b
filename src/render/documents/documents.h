/* A whole model as one document. */
#pragma once

#include "render/text/writer.h"

/* The summary and then the indented tree. Each line ends with a newline. */
void dt_write_print(DtWriter *out, const DtModel *model);

/* A graph for Graphviz. */
void dt_write_dot(DtWriter *out, const DtModel *model);

/* A page with no scripts, which loads nothing. */
void dt_write_html(DtWriter *out, const DtModel *model);
