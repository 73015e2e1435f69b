/* Training on rows that do not fit in memory, by passes over them. See ../README.md. */
#pragma once

#include "engine/passes/protocol/source.h"
#include "engine/passes/worker/pass.h"
#include "engine/train/train.h"

/* What a first reading has shown of the rows. The features' positions are not used. */
typedef struct DtRemoteSet {
    DtSchema schema;
    int64_t rows;
    bool has_weights;
    bool has_folds;
    DtRowSource *source;
} DtRemoteSet;

/* How memory is shared out. Only `tree_bytes` can change the outcome: see trees.c. */
typedef struct DtAllowance {
    size_t reply_bytes; /* for one pass */
    size_t node_bytes;  /* for finishing one node */
    size_t tree_bytes;  /* for pruning and validating */
} DtAllowance;

DtAllowance dt_allowance(size_t free_bytes);

/* Fails if the options ask for something that passes cannot do. */
void dt_check_options_for_passes(const DtHost *host, const DtOptions *options, int64_t rows);

/* As dt_train. `work` is a second arena, which is emptied now and then. */
DtTrained dt_train_in_passes(DtArena *arena, DtArena *work, const DtRemoteSet *set,
                             const DtOptions *options, DtAllowance allowance);
