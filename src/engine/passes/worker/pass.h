/* One pass where the rows are: leading each row through an request, and building the reply. */
#pragma once

#include "engine/passes/protocol/request.h"

typedef struct DtPass DtPass;

/* Takes bytes from any source. */
DtPass *dt_pass_open(const DtHost *host, DtBytes request);

/* Leaves the reply to the caller. */
DtPassReply dt_pass_close(DtPass *pass);

const DtRowLayout *dt_pass_layout(const DtPass *pass);
const DtPassReply *dt_pass_reply(DtPass *pass);

void dt_pass_add_row(DtPass *pass, const double *row);

/* The stop of one tree that asks for the row itself, or 0. */
uint32_t dt_pass_fetching_node(const DtPass *pass, uint32_t tree, const double *row);

/* Whether any tree does. */
bool dt_pass_wants_row(const DtPass *pass, const double *row);

/* Whether the row is in the fold that a tree leaves out. */
bool dt_pass_holds_out(const DtPass *pass, uint32_t tree, const double *row);

/* What a row adds to a checksum. Random folds come from it too. */
uint64_t dt_row_hash(const DtRowLayout *layout, const double *row);

/* As DtPatterns count them: one for each feature, and one for the targets. */
void dt_row_terms(const DtRowLayout *layout, const double *row, uint64_t *terms);

/* From 0 to 1. A row is sampled if this is below the sampled share. */
static inline double dt_sample_draw(uint64_t hash)
{
    return (double)(dt_hash_mix(hash) >> 11) * 0x1p-53;
}
