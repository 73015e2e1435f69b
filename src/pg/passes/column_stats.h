/*
 * Column statistics: what training must know of a table before its first tree. Each process that
 * reads rows sends a part, and the parts are merged.
 */
#pragma once

#include "pg/passes/reader.h"

/* Readers of the table's own plan, as if they had read all rows. */
typedef struct DtColumnStats {
    DtFeatureReader features;
    DtOutcomeReader outcome;
    int64 rows;
} DtColumnStats;

/*
 * Adds the row last read to the reader's pass, or to its statistics. Those keep only so many values
 * of a possible identifier, and mark a text column with more as `has_too_many_levels`.
 */
void dt_add_row_to_pass(DtPassReader *reader, int64 place);

/* A reply that holds this reader's part. Allocates in the current context too. */
DtPassReply dt_column_stats_reply(const DtPassReader *reader);

/* Adds all the parts in a reply, which was read by `spec`. */
void dt_column_stats_merge(DtColumnStats *stats, const DtPackedScanSpec *spec,
                           const DtPassReply *reply);
