/* What growing a tree shares, and what each worker keeps for it. */
#pragma once

#include "engine/grow/held_out.h"
#include "engine/grow/tree.h"
#include "engine/split/bins.h"
#include "engine/split/lists.h"

/* One worker's memory, which serves every node and tree that it grows. */
typedef struct DtGrower {
    DtThread *worker;
    const DtHost *host;
    DtPool model_nodes; /* of the full tree */
    DtPool fold_nodes;  /* of one fold's tree */
    DtPool visits;      /* that outlive their folds' trees */

    DtNodeStats *summary;
    DtSearch *search;
    DtCriterion *criterion;
    DtBinScratch bin_scratch;
    DtExtract extract;
    uint16_t *sides; /* a DtSide for each row */
    DtScratch held_out_sides;
    DtScratch lists;
    DtScratch list_rows;
    DtScratch observed_lists;
    DtScratch observed_rows;
    DtScratch spare;
} DtGrower;

/* What all the trees of one training share. */
typedef struct DtTraining {
    DtTeam *team;
    const DtData *data;
    const DtOptions *options;
    DtMeasure measure;
    DtGrower *growers; /* for each worker */

    /* Either all rows are sorted once, or they are coded for histograms. */
    DtLists sorted;
    DtCodes *codes;
} DtTraining;

/* What the nodes of one tree share. */
typedef struct DtTreeSpec {
    const DtTraining *forest;
    const bool *handicapped;

    /* The full tree keeps details, and idle workers help to grow it. */
    bool is_full_tree;
    int64_t min_rows_for_rivals;
    atomic_bool stopped_at_max_depth;

    const DtLossFunction *scoring; /* for held-out rows */
    const uint32_t *guide_places;  /* each row's place in the guide tree's order of leaves */
} DtTreeSpec;

/* The rows of a node that is yet to be grown. The full tree leaves them in leaf order. */
typedef struct DtSample {
    uint32_t *rows;
    uint32_t row_count;
    uint32_t *held_out;
    uint32_t held_out_count;
    int32_t depth;

    /* A node of another tree with these rows and perhaps a few more, and its first place. */
    DtTreeNode *guide;
    uint32_t guide_start;
} DtSample;

/* One node's rows, as one of the two searches has them. */
typedef struct DtNodeRows {
    const DtData *data; /* which the part's rows are numbered in, unlike those held out */
    DtSample part;
    const DtCriterion *criterion;
    DtLists lists;                /* without entries in a search by histograms */
    const DtHistogram *histogram; /* may be NULL even then */
} DtNodeRows;

static inline DtPool *dt_node_pool(DtGrower *grower, const DtTreeSpec *growth)
{
    return growth->is_full_tree ? &grower->model_nodes : &grower->fold_nodes;
}
