/*
 * Training on rows that do not fit in memory, by passes over them where they are.
 *
 * The top of every tree, the folds' too, grows a level at a time. One pass gives its nodes'
 * histograms, and more passes look into the bins that could hold a better threshold. The rows of
 * nodes that have become small are fetched once into a file, and each such node finishes in memory.
 */
#pragma once

#include "engine/passes/worker/pass.h"
#include "engine/train/train.h"

/* The training's temporary files. */
typedef enum DtFile {
    DT_FILE_FETCHED_ROWS,
    DT_FILE_ROWS_BY_NODE,
    DT_FILE_SUBTREES,
    DT_FILE_COUNT
} DtFile;

typedef void (*DtRowReceiver)(void *argument, const double *row);

/* Its functions fail as a host's do. Rows are as in DtRowLayout, and obey DtTrainingSet's rules. */
typedef struct DtRowSource {
    /* Leads every row through a DtPass of the request, and merges the replies. */
    DtPassReply (*ask)(struct DtRowSource *source, const DtHost *host, DtBytes request);

    /* Passes on the rows for which dt_pass_wants_row, or any more. */
    void (*fetch)(struct DtRowSource *source, DtBytes request, DtRowReceiver receive,
                  void *argument);

    void (*write)(struct DtRowSource *source, DtFile file, uint64_t offset, const void *bytes,
                  size_t size);
    void (*read)(struct DtRowSource *source, DtFile file, uint64_t offset, void *bytes,
                 size_t size);

    /* Reports that two passes saw different rows. Does not return. */
    void (*refuse_changed_rows)(struct DtRowSource *source);
} DtRowSource;

/* What a first reading has shown of the rows. The features' positions are not used. */
typedef struct DtRemoteSet {
    DtSchema schema;
    int64_t rows;
    bool has_weights;
    bool has_folds;
    DtRowSource *source;
} DtRemoteSet;

/* How memory is shared out. Only `tree_bytes` can change the outcome: see conclude.c. */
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
