/* What the catalogs say about a column. */
#pragma once

/* What a table's definition says of a column. */
typedef struct DtKeyMark {
    const char *reason; /* why it is a key: a one-column primary key, or numbered; else NULL */
    bool is_unique;     /* by an index on it alone */
} DtKeyMark;

/* By attribute index, for at least so many. In the current context. */
DtKeyMark *dt_find_key_columns(Oid table, int column_count);

/* In the server's encoding, and the same under any search_path. */
const char *dt_type_name(Oid type);
