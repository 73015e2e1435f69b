/* The state of one training in passes. */
#ifndef DTREE_JOB_H
#define DTREE_JOB_H

#include "engine/passes/passes.h"
#include "engine/passes/slices.h"
#include "engine/prune/copies.h"
#include "engine/prune/visit.h"
#include "engine/train/tree.h"

/* What a node needs next. */
typedef enum DtNeed {
    DT_NEEDS_SUMMARY, /* which may come with its histogram */
    DT_NEEDS_HISTOGRAM,
    DT_NEEDS_RANGES,
    DT_NEEDS_SIDES,
    DT_NEEDS_ROWS,
    DT_NEEDS_NOTHING
} DtNeed;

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

    DtNeed need;
    int64_t rows;          /* for training; in a fold's root, a guess until it has a summary */
    DtHeadcount headcount; /* with those held out */
    double *means;         /* while the losses of held-out rows are to be asked for */
    uint32_t stop;         /* in the inquiry under way, or 0 */

    /* For the search. */
    DtCriterion *criterion; /* that sums are asked in: at first the parent's `fitted` */
    DtCriterion *fitted;    /* to its own summary */
    DtCodeRange *codes;     /* by feature */
    DtSlices *slices;       /* by feature */
    int64_t *total;
    double weight_effect;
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
    DtVisit visit;
    const DtClassShare *classes; /* with their rows; for the confusion matrix */
    uint32_t class_count;
} DtCountedVisit;

typedef struct DtJobTree {
    DtTreeNode *root;
    const bool *handicapped;
} DtJobTree;

typedef struct DtPassJob {
    const DtHost *host;
    DtArena *work;
    const DtRemoteSet *set;
    DtOptions options; /* with class weights worked out */
    DtAllowance allowance;

    DtLayout layout;
    DtData data; /* without rows */
    DtMeasure measure;
    DtScoring scoring;
    DtMatrix sample; /* of whole rows */
    DtCoding *codings;
    DtCopies copies;
    DtHeadcount headcount; /* of all rows, as the first pass saw them */
    uint64_t parts;        /* how many replies a pass gives */

    DtJobTree *trees;
    DtTopNode *nodes;
    DtTopNode **last_link;
    DtPool pool; /* for the top nodes and their tree nodes */
    DtNodeSummary *summary;
    DtSearch *search;
    bool stopped_at_max_depth;

    uint64_t subtree_bytes;
    double *bytes_by_alpha; /* see store.c */
} DtPassJob;

/* Adds a node that needs a summary, and gives it copies of the criterion and the codes. */
DtTopNode *dt_job_add_node(DtPassJob *job, DtTopNode node, const DtCriterion *criterion,
                           const DtCodeRange *codes);

/* Frees what only the search needed. */
void dt_job_end_search(DtPassJob *job, DtTopNode *node);
void dt_job_clear_slices(DtPassJob *job, DtTopNode *node);

/* The job's data with these rows, which are as in DtLayout. Allocates from the work arena. */
DtData dt_job_data(const DtPassJob *job, const DtMatrix *rows);

/* An inquiry without stops. */
DtInquiry dt_job_inquiry(DtPassJob *job);

/* Gives a node and its ancestors their stops. The result moves when another is added. */
DtStop *dt_job_stop(DtPassJob *job, DtInquiry *inquiry, DtTopNode *node);

/* Runs a pass, and fails if it saw other rows than those before it. */
DtReply dt_job_ask(DtPassJob *job, const DtInquiry *inquiry);

void dt_job_expect_same_rows(const DtPassJob *job, bool same);

/* About what it takes to finish a node in memory, if it had so many rows. */
double dt_job_node_bytes(const DtPassJob *job, const DtTopNode *node, double rows);

/* Whether a node with so many rows is better finished in memory. */
bool dt_job_should_fetch(const DtPassJob *job, const DtTopNode *node, double rows);

/* The bins for each feature that suit the node, if memory is no object. */
double dt_job_bins(const DtPassJob *job, const DtTopNode *node);

static inline int64_t dt_job_min_rows_for_rivals(const DtPassJob *job)
{
    return job->set->rows / DT_RIVAL_ROW_DIVISOR;
}

#endif
