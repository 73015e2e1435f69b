/*
 * A subtree is stored in preorder. Each node is its DtTreeNode, the alpha at which it collapses,
 * and then what it points to. A stored pointer says only, by not being NULL, that this follows.
 */
#include "engine/passes/spill/store.h"

#include <math.h>

#include "engine/passes/spill/stream.h"
#include "engine/validate/prune.h"

#define BUCKETS_PER_HALVING 16.0

/* What ranking a node takes, and for the full tree its share of the sequence and the curve. */
#define RANKING_BYTES 100
#define SEQUENCE_BYTES 120

typedef struct Storer {
    const DtHost *host;
    DtSubtreeStore *store;
    DtStream stream;
    const DtData *data;
    DtNodeStats *stats; /* of held-out rows, for their classes */
} Storer;

typedef struct Loader {
    const DtHost *host;
    DtStream stream;
    size_t target_count;
    double floor;
    DtPool *kept;
    DtPool dropped;
} Loader;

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
    dt_stream_write(stream, detail->means, storer->store->target_count * sizeof(double));
    dt_stream_write(stream, detail->splits, split_count(node) * sizeof(DtSplit));
    dt_stream_write(stream, detail->split_levels, level_count(node) * sizeof(uint32_t));
}

static void write_loss(Storer *storer, const DtHeldOutLoss *loss)
{
    DtNodeStats *stats = storer->stats;

    if (storer->data->class_count > 0)
        dt_node_stats_from_rows(storer->host, stats, storer->data, loss->rows, loss->row_count);

    DtCountedLoss counted = {.loss = {.sums = loss->sums, .label = loss->label},
                             .class_count = stats->share_count};

    dt_stream_write(&storer->stream, &counted, sizeof(counted));
    dt_stream_write(&storer->stream, stats->shares, stats->share_count * sizeof(DtClassShare));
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
    if (node->held_out_loss != NULL)
        write_loss(storer, node->held_out_loss);

    double bytes = (double)(stream->offset + stream->filled - start) + RANKING_BYTES;

    if (node->detail != NULL)
        return bytes + SEQUENCE_BYTES;
    return bytes / storer->store->fold_trees;
}

static size_t bucket_of(const DtSubtreeStore *store, double alpha)
{
    double bucket =
        alpha > 0 ? log2(store->root_cost / alpha) * BUCKETS_PER_HALVING : DT_ALPHA_BUCKETS;

    return (size_t)fmin(fmax(bucket, 0), DT_ALPHA_BUCKETS - 1);
}

DtStoredSubtree dt_store_subtree(const DtHost *host, DtSubtreeStore *store, const DtTreeNode *root,
                                 double tree_weight, const DtLossFunction *loss_function)
{
    DtRanking ranking = dt_rank_nodes(host, root);
    uint64_t start = store->file_bytes;
    Storer storer = {
        .host = host,
        .store = store,
        .stream = dt_stream_open(host, store->source, DT_FILE_SUBTREES, start, store->buffer_bytes),
        .data = loss_function->data,
        .stats = dt_node_stats_create(host, loss_function->data, loss_function->options),
    };

    /* The ranking's alphas are for the subtree's weight, and the whole tree's are smaller. */
    double share = root->weight / tree_weight;

    for (const DtRankedNode *each = ranking.nodes; each < ranking.nodes + ranking.count; each++) {
        double removed_at = each->parent < 0 ? INFINITY : ranking.nodes[each->parent].alpha;

        store->bytes_by_alpha[bucket_of(store, removed_at * share)] +=
            write_node(&storer, each->node, each->alpha * share);
        dt_check_cancel(host);
    }
    dt_stream_flush(&storer.stream);
    store->file_bytes = storer.stream.offset;
    return (DtStoredSubtree){start, store->file_bytes};
}

double dt_store_alpha_floor(const DtSubtreeStore *store, size_t tree_bytes)
{
    double bytes = 0;

    for (int bucket = 0; bucket < DT_ALPHA_BUCKETS; bucket++) {
        bytes += store->bytes_by_alpha[bucket];
        if (bytes > (double)tree_bytes)
            return store->root_cost * exp2(-bucket / BUCKETS_PER_HALVING);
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

static DtHeldOutLoss *read_loss(Loader *loader, DtPool *pool)
{
    DtCountedLoss *counted = read_piece(loader, pool, sizeof(DtCountedLoss));

    counted->classes = read_piece(loader, pool, counted->class_count * sizeof(DtClassShare));
    return &counted->loss;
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
    if (node.held_out_loss != NULL)
        node.held_out_loss = read_loss(loader, pool);
    if (node.left != NULL) {
        node.left = read_branch(loader, is_kept && alpha > loader->floor);
        node.right = read_branch(loader, is_kept && alpha > loader->floor);
    }
    return is_kept ? dt_pool_copy(loader->host, pool, &node, sizeof(node)) : NULL;
}

DtTreeNode *dt_load_subtree(const DtHost *host, DtPool *pool, const DtSubtreeStore *store,
                            DtStoredSubtree subtree, double floor)
{
    Loader loader = {
        .host = host,
        .stream = dt_stream_open(host, store->source, DT_FILE_SUBTREES, 0, store->buffer_bytes),
        .target_count = store->target_count,
        .floor = floor,
        .kept = pool,
    };

    dt_stream_seek(&loader.stream, subtree.start, subtree.end);

    DtTreeNode *root = read_branch(&loader, true);

    dt_pool_rewind(host, &loader.dropped, (DtPool){0});
    dt_release(host, loader.stream.buffer);
    return root;
}
