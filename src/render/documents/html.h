/* The parts of the report page. */
#pragma once

#include "render/text/writer.h"

/* Writes the markup `open`, then `text` as text, then the markup `close`. Clears `text`. */
void dt_write_element(DtWriter *out, const char *open, DtWriter *text, const char *close);

/* Opens a table cell whose shade shows a share. */
void dt_open_shaded_cell(DtWriter *out, double share, bool is_mistake);

void dt_write_confusion_section(DtWriter *out, const DtModel *model);
void dt_write_contributions_section(DtWriter *out, const DtModel *model);
