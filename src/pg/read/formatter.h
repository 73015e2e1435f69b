/* PostgreSQL's own formatting and quoting, for the renderers. */
#pragma once

#include "render/text/writer.h"

/* Allocates in the current memory context. */
const DtFormatter *dt_pg_formatter(void);

/* A text value in the server's encoding. */
Datum dt_text_datum(const char *utf8);
