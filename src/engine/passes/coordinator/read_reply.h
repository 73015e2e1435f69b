/* Turning the cells and records of a reply into a node's slices. */
#pragma once

#include "engine/passes/coordinator/coordinator.h"

/* A pass's request and reply, with the reply's records put in order of their ranges. */
typedef struct DtExchange {
    const DtPassRequest *request;
    DtPassReply *reply;
    DtRowRecord **records;
    uint32_t *range_ends; /* in `records` */
} DtExchange;

DtExchange dt_exchange_open(const DtCoordinator *job, const DtPassRequest *request,
                            DtPassReply *reply);
void dt_exchange_close(const DtCoordinator *job, DtExchange *exchange);

/*
 * Both leave slices that point into the reply, and renumber its columns as the node's criterion
 * has them. The first also sets the node's total and narrows its codes.
 */
void dt_cut_by_histogram(DtCoordinator *job, DtTopNode *node, const DtExchange *exchange);
void dt_cut_by_ranges(DtCoordinator *job, DtTopNode *node, const DtExchange *exchange);

/* The code of an ordered feature's value, or a category's level. */
uint32_t dt_feature_code(const DtCoordinator *job, uint32_t feature, double value);
