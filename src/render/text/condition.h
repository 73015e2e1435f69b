/* Conditions and rules as people read them. For those that a database runs, see render/sql. */
#pragma once

#include "render/text/constraint.h"
#include "render/text/writer.h"

/* How much to spell out. What is left out is marked by "...". */
typedef struct DtWording {
    uint32_t max_list_bytes; /* a list of levels stops soon after this */
    uint32_t max_name_characters;
    uint32_t max_level_characters;
    bool typeset; /* mathematical symbols, and no long fractions */
} DtWording;

extern const DtWording dt_full_wording;
extern const DtWording dt_line_wording;
extern const DtWording dt_picture_wording;

/* "x < 5": the values that a split sends to one side, leaving out missing ones. */
void dt_write_test(DtWriter *out, const DtModel *model, const DtSplit *split, DtSide side,
                   const DtWording *wording);

/* "x < 5 OR x IS NULL": adds the missing values if training met some and sent them there. */
void dt_write_condition(DtWriter *out, const DtModel *model, const DtSplit *split, DtSide side,
                        const DtWording *wording);

/* The same for an inner node, or "x < 5 (if NULL: y < 2)" if training needed its surrogates. */
void dt_write_branch(DtWriter *out, const DtModel *model, int32_t node, DtSide side,
                     const DtWording *wording);

/* The branch that leads to the walk's node. */
void dt_write_last_branch(DtWriter *out, const DtWalk *walk, const DtWording *wording);

/* Why one row took a side. `decider` is dt_route's, and `is_null` says the row has no value. */
void dt_write_reason(DtWriter *out, const DtModel *model, int32_t node, DtSide side,
                     const DtSplit *decider, bool is_null);

/* The whole path to the walk's node, with one condition for each feature. */
void dt_write_rule(DtWriter *out, const DtWalk *walk, DtConstraints *scratch);
