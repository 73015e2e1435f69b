/*
 * A subtree is stored in preorder. Each node is its DtTreeNode, whose pointers only tell what
 * follows, the alpha at which it collapses, and then what it points to.
 *
 * The job counts the memory that nodes will take by the alpha that removes them, in buckets of
 * falling alpha that start at the root's cost.
 */
#include "engine/passes/spill/store.h"

#include "engine/passes/spill/stream.h"
#include "engine/validate/prune.h"

#define BUCKETS 1024
#define BUCKETS_PER_HALVING 16.0

/* What ranking a node takes, and for the full tree its share of the sequence and the curve. */
#define RANKING_BYTES 100
#define SEQUENCE_BYTES 120

typedef struct Storer {
    DtCoordinator *job;
    DtStream stream;
    const DtData *data;
    uint32_t *class_rows;
    DtClassShare *classes;
} Storer;

typedef struct Loader {
    const DtHost *host;
    DtStream stream;
    size_t target_count;
    double floor;
    DtPool *kept;
    DtPool dropped;
} Loader;

void dt_store_start(DtCoordinator *job)
{
    job->bytes_by_alpha = DT_NEW_ZEROED(job->host, double, BUCKETS);
}

static size_t split_count(const DtTreeNode *node)
{
    return node->left != NULL ? 1 + node->detail->figures.rival_count : 0;
}

static size_t level_count(const DtTreeNode *node)
{
    size_t count = 0;

    for (size_t i = 0; i < split_count(node); i++)
        count +=
            node->detail->splits[i].left_levels.count + node->detail->splits[i].right_levels.count;
    return count;
}

static void write_detail(Storer *storer, const DtTreeNode *node)
{
    const DtNodeDetail *detail = node->detail;
    DtStream *stream = &storer->stream;

    dt_stream_write(stream, detail, sizeof(*detail));
    dt_stream_write(stream, detail->shares, detail->figures.shares.count * sizeof(DtClassShare));
    dt_stream_write(stream, detail->means, storer->job->layout.targets * sizeof(double));
    dt_stream_write(stream, detail->splits, split_count(node) * sizeof(DtSplit));
    dt_stream_write(stream, detail->split_levels, level_count(node) * sizeof(uint32_t));
}

static void write_visit(Storer *storer, const DtHeldOutLoss *visit)
{
    DtCountedVisit counted = {.visit = {.losses = visit->losses, .label = visit->label}};

    for (uint32_t i = 0; i < visit->row_count && storer->data->class_count > 0; i++) {
        uint16_t label = storer->data->labels[visit->rows[i]];

        if (storer->class_rows[label]++ == 0)
            storer->classes[counted.class_count++].label = label;
    }
    for (DtClassShare *each = storer->classes; each < storer->classes + counted.class_count;
         each++) {
        each->rows = storer->class_rows[each->label];
        storer->class_rows[each->label] = 0;
    }
    dt_stream_write(&storer->stream, &counted, sizeof(counted));
    dt_stream_write(&storer->stream, storer->classes, counted.class_count * sizeof(DtClassShare));
}

/* Returns the memory that it will take. Of the folds' trees, one is loaded at a time. */
static double write_node(Storer *storer, const DtTreeNode *node, double alpha)
{
    DtStream *stream = &storer->stream;
    uint64_t start = stream->offset + stream->filled;

    dt_stream_write(stream, node, sizeof(*node));
    dt_stream_write(stream, &alpha, sizeof(alpha));
    if (node->detail != NULL)
        write_detail(storer, node);
    if (node->visit != NULL)
        write_visit(storer, node->visit);

    double bytes = (double)(stream->offset + stream->filled - start) + RANKING_BYTES;

    if (node->detail != NULL)
        return bytes + SEQUENCE_BYTES;
    return bytes / (dt_layout_trees(&storer->job->layout) - 1);
}

static size_t bucket_of(const DtCoordinator *job, double alpha)
{
    double bucket =
        alpha > 0 ? log2(job->scoring.root_cost / alpha) * BUCKETS_PER_HALVING : BUCKETS;

    return (size_t)fmin(fmax(bucket, 0), BUCKETS - 1);
}

void dt_store_subtree(DtCoordinator *job, DtTopNode *node, const DtTreeNode *root,
                      const DtData *data)
{
    const DtHost *host = &job->work->host;
    double subtree_share = root->weight / job->trees[node->tree].root->weight;
    Storer storer = {
        .job = job,
        .stream = dt_stream_open(host, job->set->source, DT_FILE_SUBTREES, job->subtree_bytes,
                                 job->allowance.reply_bytes / 8),
        .data = data,
        .class_rows = DT_NEW_ZEROED(host, uint32_t, data->class_count),
        .classes = DT_NEW_ZEROED(host, DtClassShare, data->class_count),
    };

    DtRanking ranking = dt_rank_nodes(host, root);
    for (const DtRankedNode *each = ranking.nodes; each < ranking.nodes + ranking.count; each++) {
        double removed_at = each->parent < 0 ? INFINITY : ranking.nodes[each->parent].alpha;

        job->bytes_by_alpha[bucket_of(job, removed_at * subtree_share)] +=
            write_node(&storer, each->node, each->alpha * subtree_share);
        dt_check_cancel(host);
    }
    dt_stream_flush(&storer.stream);
    node->subtree_start = job->subtree_bytes;
    node->subtree_end = job->subtree_bytes = storer.stream.offset;
}

double dt_store_alpha_floor(const DtCoordinator *job)
{
    double bytes = 0;

    for (int bucket = 0; bucket < BUCKETS; bucket++) {
        bytes += job->bytes_by_alpha[bucket];
        if (bytes > (double)job->allowance.tree_bytes)
            return job->scoring.root_cost * exp2(-bucket / BUCKETS_PER_HALVING);
    }
    return -INFINITY;
}

/* NULL for no bytes. */
static void *read_piece(Loader *loader, DtPool *pool, size_t bytes)
{
    void *piece = bytes > 0 ? dt_pool_allocate(loader->host, pool, bytes) : NULL;

    dt_stream_read(&loader->stream, piece, bytes);
    return piece;
}

static void read_detail(Loader *loader, DtPool *pool, DtTreeNode *node)
{
    DtNodeDetail *detail = node->detail = read_piece(loader, pool, sizeof(DtNodeDetail));

    detail->shares = read_piece(loader, pool, detail->figures.shares.count * sizeof(DtClassShare));
    detail->means = read_piece(loader, pool, loader->target_count * sizeof(double));
    detail->splits = read_piece(loader, pool, split_count(node) * sizeof(DtSplit));
    detail->split_levels = read_piece(loader, pool, level_count(node) * sizeof(uint32_t));
}

static DtHeldOutLoss *read_visit(Loader *loader, DtPool *pool)
{
    DtCountedVisit *counted = read_piece(loader, pool, sizeof(DtCountedVisit));

    counted->classes = read_piece(loader, pool, counted->class_count * sizeof(DtClassShare));
    return &counted->visit;
}

/* A branch that is not kept is read past, and gives NULL. */
static DtTreeNode *read_branch(Loader *loader, bool is_kept)
{
    DtPool *pool = is_kept ? loader->kept : &loader->dropped;
    DtTreeNode node;
    double alpha;

    dt_check_cancel(loader->host);
    dt_pool_clear(loader->host, &loader->dropped);
    dt_stream_read(&loader->stream, &node, sizeof(node));
    dt_stream_read(&loader->stream, &alpha, sizeof(alpha));
    if (node.detail != NULL)
        read_detail(loader, pool, &node);
    if (node.visit != NULL)
        node.visit = read_visit(loader, pool);
    if (node.left != NULL) {
        node.left = read_branch(loader, is_kept && alpha > loader->floor);
        node.right = read_branch(loader, is_kept && alpha > loader->floor);
    }
    return is_kept ? dt_pool_copy(loader->host, pool, &node, sizeof(node)) : NULL;
}

DtTreeNode *dt_store_load_tree(DtCoordinator *job, const DtHost *host, DtPool *pool, uint32_t tree,
                               double floor)
{
    Loader loader = {
        .host = host,
        .stream = dt_stream_open(host, job->set->source, DT_FILE_SUBTREES, 0,
                                 job->allowance.reply_bytes / 8),
        .target_count = job->layout.targets,
        .floor = floor,
        .kept = pool,
    };

    for (DtTopNode *node = job->nodes; node != NULL; node = node->next) {
        if (node->tree != tree || node->subtree_end == 0)
            continue;
        dt_stream_seek(&loader.stream, node->subtree_start, node->subtree_end);
        *node->grown = read_branch(&loader, true);
    }
    dt_release(host, loader.stream.buffer);
    return job->trees[tree].root;
}
