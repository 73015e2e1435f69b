/*
 * What one pass asks of every row. The top of each tree is a set of stops: a row follows their
 * splits, and at each stop adds to the parts of the reply that the stop names.
 *
 * An request is a few lists of plain records that refer to each other by index, so that it can be
 * sent to where the rows are.
 */
#pragma once

#include "engine/criterion/quantizer.h"
#include "engine/data/coding.h"
#include "engine/data/patterns.h"
#include "engine/model/route.h"
#include "engine/passes/protocol/reply.h"

#define DT_MAX_TREES_IN_PASSES 10001

/*
 * A row is doubles: its features, its targets or class, its weight and its tag. The tag is its
 * fold if folds are given; else anything that tells identical rows apart, the same in every pass.
 * Tree 0 is the full one, and the folds of each repeat follow.
 */
typedef struct DtRowLayout {
    uint32_t features;
    uint32_t classes; /* 0 in regression */
    uint32_t targets; /* 0 in classification */
    uint32_t folds;
    uint32_t repeats;
    uint32_t folds_are_given;
    uint32_t has_weights; /* of rows or classes */
    uint32_t has_altered_priors;
    uint64_t seed;
} DtRowLayout;

/* What a stop asks of the tree's training rows, unless it says otherwise. */
enum {
    DT_ASK_STATS = 1,     /* of held-out rows too */
    DT_ASK_HISTOGRAM = 2, /* a cell for each bin of each feature */
    DT_ASK_RANGES = 4,    /* more about some ranges of values */
    DT_ASK_SIDES = 8,     /* the weight that the split sends each way */
    DT_ASK_LOSSES = 16,   /* of held-out rows only, in regression */
    DT_ASK_ROWS = 32      /* all of them, to be fetched */
};

typedef struct DtNodeRequest {
    DtSplit split;
    uint32_t children[2]; /* by DtSide; each after its parent, or 0 */
    uint32_t asks;

    /* In the request's lists. */
    uint32_t scale;   /* numbers: weight_scale, square_scale, the centres, the factors */
    uint32_t means;   /* numbers: by target */
    uint32_t windows; /* by feature */
    DtSpan probes;

    /* In the reply. */
    uint32_t headcount;
    uint32_t summary; /* moments: see DtNodeMoments */
    uint32_t sides;   /* moments of the weights, by DtSide */
    uint32_t losses;  /* moments of the losses by weight, then by squared weight */
} DtNodeRequest;

/* Where the moments of a summary lie. In regression all rows count as of one class. */
typedef struct DtNodeMoments {
    DtMoments *training;        /* of the weights, weighted, by class */
    DtMoments *held_out;        /* likewise */
    DtMoments *targets;         /* weighted */
    DtMoments *heavier_targets; /* by squared weight, if there are weights */
} DtNodeMoments;

/* How one feature's codes, or levels, fall into cells. The cell after the last is for missing. */
typedef struct DtWindow {
    uint64_t bins_per_code; /* times 2^32 */
    uint32_t first_code;
    uint32_t bins;
    uint32_t first_cell;
    uint32_t is_categorical;
} DtWindow;

typedef struct DtFeatureRanges {
    uint32_t feature;
    DtSpan ranges; /* rising; not empty */
} DtFeatureRanges;

/* Its rows are divided among some cells, or without cells each gives a DtRowRecord. */
typedef struct DtRange {
    double low;
    double high;
    double cells_per_unit; /* or 0 to divide the keys evenly */
    DtSpan cells;
} DtRange;

typedef struct DtRowRecord {
    uint64_t range;
    double value;
    int64_t amounts[]; /* see dt_add_amounts */
} DtRowRecord;

typedef enum DtListName {
    DT_ROOTS, /* for each tree its first stop, or 0 */
    DT_NODES, /* the first is unused */
    DT_SPLIT_LEVELS,
    DT_NUMBERS, /* first the class weights and emphases, or the targets' scales */
    DT_CODINGS, /* by feature, if a stop asks for a histogram */
    DT_WINDOWS,
    DT_FEATURE_RANGES,
    DT_RANGES,
    DT_PATTERNS, /* the slots of a DtPatterns */
    DT_LIST_COUNT
} DtListName;

/* What an request's patterns are for. Counts go in the row_counts from 1 on, by slot. */
typedef enum DtPatternUse {
    DT_NO_PATTERNS,
    DT_COUNT_WHOLE_ROWS,
    DT_COUNT_ALL_PATTERNS,
    DT_SPARE_FROM_COPIES /* identical rows share their random folds, except these */
} DtPatternUse;

typedef struct DtRequestHead {
    uint64_t format;
    DtRowLayout layout;
    DtReplySize reply;     /* headcount 0 is of all rows */
    uint64_t record_bytes; /* records past this are dropped */
    double sampled_share;  /* if above 0, the records are some of the rows */
    double per_root_cost;  /* scales the losses */
    uint64_t portable;     /* as in DtOptions */
    uint32_t pattern_use;  /* DtPatternUse */
    uint32_t counts[DT_LIST_COUNT];
} DtRequestHead;

typedef struct DtPassRequest {
    DtRequestHead head;
    void *lists[DT_LIST_COUNT];
    size_t capacities[DT_LIST_COUNT];
} DtPassRequest;

/* Asks for nothing but the headcount. */
DtPassRequest dt_pass_request_create(const DtHost *host, DtRowLayout layout);
void dt_pass_request_destroy(const DtHost *host, DtPassRequest *request);

/* Copies records, or zeroes for NULL, to the end of a list. Returns the index of the first. */
uint32_t dt_pass_request_add(const DtHost *host, DtPassRequest *request, DtListName list,
                             const void *records, size_t count);

/* The caller releases the bytes. */
DtBytes dt_pass_request_pack(const DtHost *host, const DtPassRequest *request);

/* Takes bytes from any source, and fails unless every index in them is in bounds. */
DtPassRequest dt_pass_request_unpack(const DtHost *host, DtBytes packed);

static inline DtNodeRequest *dt_request_node(const DtPassRequest *request, uint32_t index)
{
    return (DtNodeRequest *)request->lists[DT_NODES] + index;
}

static inline DtPatterns dt_pass_request_patterns(const DtPassRequest *request)
{
    return (DtPatterns){request->lists[DT_PATTERNS], request->head.counts[DT_PATTERNS]};
}

static inline bool dt_counts_patterns(const DtRequestHead *head)
{
    return head->pattern_use == DT_COUNT_WHOLE_ROWS || head->pattern_use == DT_COUNT_ALL_PATTERNS;
}

static inline bool dt_has_random_folds(const DtRowLayout *layout)
{
    return layout->folds > 0 && !layout->folds_are_given;
}

static inline uint32_t dt_layout_trees(const DtRowLayout *layout)
{
    return 1 + layout->folds * layout->repeats;
}

static inline size_t dt_weight_position(const DtRowLayout *layout)
{
    return (size_t)layout->features + DT_MAX(layout->targets, 1);
}

static inline size_t dt_row_width(const DtRowLayout *layout)
{
    return dt_weight_position(layout) + 2;
}

/* Of the sums in a reply, where every class has a column. */
static inline DtShape dt_layout_shape(const DtRowLayout *layout)
{
    return (DtShape){layout->classes > 0 ? DT_GAIN_GINI : DT_GAIN_SQUARES,
                     (int32_t)(layout->classes + layout->targets),
                     layout->has_weights || layout->has_altered_priors};
}

static inline size_t dt_node_moment_count(const DtRowLayout *layout)
{
    return 2 * ((size_t)DT_MAX(layout->classes, 1) + layout->targets);
}

static inline DtNodeMoments dt_node_moments(const DtRowLayout *layout, DtMoments *first)
{
    size_t classes = DT_MAX(layout->classes, 1);
    DtMoments *targets = first + 2 * classes;

    return (DtNodeMoments){first, first + classes, targets, targets + layout->targets};
}

/* One row's amounts are its sums, or for a class just its column and weight. */
static DT_INLINE void dt_add_amounts(DtShape shape, int64_t *restrict sums,
                                     const int64_t *restrict amounts)
{
    if (shape.kind == DT_GAIN_SQUARES) {
        dt_sums_add(dt_sums_width(shape), sums, amounts);
        return;
    }
    sums[amounts[0]] += amounts[1];
    if (shape.weighted)
        sums[shape.columns]++;
}

static inline size_t dt_row_record_bytes(DtShape shape)
{
    return sizeof(DtRowRecord) +
           (shape.kind == DT_GAIN_SQUARES ? dt_sums_width(shape) : 2) * sizeof(int64_t);
}
