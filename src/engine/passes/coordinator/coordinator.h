/* The state of one training in passes. */
#pragma once

#include "engine/data/copies.h"
#include "engine/grow/held_out.h"
#include "engine/grow/tree.h"
#include "engine/passes/coordinator/passes.h"
#include "engine/passes/coordinator/slices.h"

/* What a node needs next. */
typedef enum DtNodeState {
    DT_NEEDS_STATS, /* which may come with its histogram */
    DT_NEEDS_HISTOGRAM,
    DT_NEEDS_RANGES,
    DT_NEEDS_SIDES,
    DT_NEEDS_ROWS,
    DT_NEEDS_NOTHING
} DtNodeState;

/* The codes that a feature's values in a node lie between. */
typedef struct DtCodeRange {
    uint32_t first;
    uint32_t last;
} DtCodeRange;

/* A node that is reached in passes. */
typedef struct DtTopNode {
    struct DtTopNode *next; /* in the job's list of all */
    struct DtTopNode *parent;
    DtSide side;
    uint32_t tree;
    int32_t depth;
    DtTreeNode **grown; /* where its tree points to it */

    DtNodeState need;
    int64_t rows;         /* for training; in a fold's root, a guess until it has a summary */
    DtRowCount headcount; /* with those held out */
    double *means;        /* while the losses of held-out rows are to be asked for */
    uint32_t stop;        /* in the request under way, or 0 */

    /* For the search. */
    DtCriterion *criterion; /* that sums are asked in: at first the parent's `fitted` */
    DtCriterion *fitted;    /* to its own summary */
    DtCodeRange *codes;     /* by feature */
    DtSlices *slices;       /* by feature */
    int64_t *total;
    double design_effect;
    int rounds;

    /* The children may start while the search goes on for the rivals. */
    bool has_children;
    DtSplit split;
    const uint32_t *split_levels;
    int64_t left_rows;

    /* Of a node that was finished in memory, in DT_FILE_SUBTREES. */
    uint64_t subtree_start;
    uint64_t subtree_end;
} DtTopNode;

/* A visit that outlives its rows. */
typedef struct DtCountedVisit {
    DtHeldOutLoss visit;
    const DtClassShare *classes; /* with their rows; for the confusion matrix */
    uint32_t class_count;
} DtCountedVisit;

typedef struct DtTopTree {
    DtTreeNode *root;
    const bool *handicapped;
} DtTopTree;

typedef struct DtCoordinator {
    const DtHost *host;
    DtArena *work;
    const DtRemoteSet *set;
    DtOptions options; /* with class weights worked out */
    DtAllowance allowance;

    DtRowLayout layout;
    DtData data; /* without rows */
    DtMeasure measure;
    DtLossFunction scoring;
    DtMatrix sample; /* of whole rows */
    DtCoding *codings;
    DtCopies copies;
    DtRowCount headcount; /* of all rows, as the first pass saw them */
    uint64_t parts;       /* how many replies a pass gives */

    DtTopTree *trees;
    DtTopNode *nodes;
    DtTopNode **last_link;
    DtPool pool; /* for the top nodes and their tree nodes */
    DtNodeStats *summary;
    DtSearch *search;
    bool stopped_at_max_depth;

    uint64_t subtree_bytes;
    double *bytes_by_alpha; /* see store.c */
} DtCoordinator;

/* Adds a node that needs a summary, and gives it copies of the criterion and the codes. */
DtTopNode *dt_add_top_node(DtCoordinator *job, DtTopNode node, const DtCriterion *criterion,
                           const DtCodeRange *codes);

/* Frees what only the search needed. */
void dt_end_search(DtCoordinator *job, DtTopNode *node);
void dt_clear_node_slices(DtCoordinator *job, DtTopNode *node);

/* The job's data with these rows, which are as in DtRowLayout. Allocates from the work arena. */
DtData dt_data_of_rows(const DtCoordinator *job, const DtMatrix *rows);

/* An request without stops. */
DtPassRequest dt_start_request(DtCoordinator *job);

/* Gives a node and its ancestors their stops. The result moves when another is added. */
DtNodeRequest *dt_request_about(DtCoordinator *job, DtPassRequest *request, DtTopNode *node);

/* Runs a pass, and fails if it saw other rows than those before it. */
DtPassReply dt_run_pass(DtCoordinator *job, const DtPassRequest *request);

void dt_expect_same_rows(const DtCoordinator *job, bool same);

/* About what it takes to finish a node in memory, if it had so many rows. */
double dt_subtree_bytes(const DtCoordinator *job, const DtTopNode *node, double rows);

/* Whether a node with so many rows is better finished in memory. */
bool dt_should_fetch(const DtCoordinator *job, const DtTopNode *node, double rows);

/* The bins for each feature that suit the node, if memory is no object. */
double dt_bins_for_node(const DtCoordinator *job, const DtTopNode *node);

static inline int64_t dt_job_min_rows_for_rivals(const DtCoordinator *job)
{
    return job->set->rows / DT_RIVAL_ROW_DIVISOR;
}
