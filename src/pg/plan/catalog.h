/* What the catalogs say about a column. */
#pragma once

/* What a table's definition says of a column. */
typedef struct DtKeyMark {
    const char *reason; /* "primary key", "serial column" or "identity column"; else NULL */
    bool is_unique;     /* by an index on it alone */
} DtKeyMark;

/* At least `column_count` marks, by attribute index. Allocates in the current context. */
DtKeyMark *dt_find_key_columns(Oid table, int column_count);

/* In the server's encoding, and the same under any search_path. */
const char *dt_type_name(Oid type);
