/* One pass where the rows are: leading each row through a request, and building the reply. */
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

/* The index of the request's node that wants this row fetched for one tree, or 0. */
uint32_t dt_pass_fetching_node(const DtPass *pass, uint32_t tree, const double *row);

/* Whether any tree does. */
bool dt_pass_wants_row(const DtPass *pass, const double *row);

/* Whether the row is in the fold that a tree leaves out. */
bool dt_pass_holds_out(const DtPass *pass, uint32_t tree, const double *row);
