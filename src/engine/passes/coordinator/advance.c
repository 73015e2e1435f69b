#include "engine/passes/coordinator/advance.h"

#include "engine/passes/coordinator/from_moments.h"
#include "engine/passes/coordinator/read_reply.h"

static int64_t training_rows(const DtRowLayout *layout, DtNodeMoments moments)
{
    uint64_t rows = 0;

    for (uint32_t label = 0; label < DT_MAX(layout->classes, 1); label++)
        rows += moments.training[label].rows;
    return (int64_t)rows;
}

static void make_tree_node(DtCoordinator *job, DtTopNode *node, DtNodeMoments moments)
{
    DtTreeNode *grown = dt_tree_node(job->host, &job->pool, job->summary, node->tree == 0);
    size_t targets = job->layout.targets;

    grown->visit = dt_held_out_loss_from_moments(job, moments);
    if (grown->visit != NULL && targets > 0)
        node->means = memcpy(DT_NEW(job->host, double, targets), job->summary->means,
                             targets * sizeof(double));
    *node->grown = grown;
}

/*
 * The sums keep the parent's scale if that suits, but only the node's own classes keep a column.
 * Returns whether it does.
 */
static bool start_search(DtCoordinator *job, DtTopNode *node, DtNodeMoments moments)
{
    node->need = DT_NEEDS_HISTOGRAM;
    node->design_effect = dt_design_effect_from_moments(job, moments);
    node->fitted = dt_criterion_create(job->host, &job->data, &job->measure);
    dt_criterion_fit(node->fitted, &job->data, job->summary);
    node->criterion->shape = node->fitted->shape;
    memcpy(node->criterion->column_of_label, node->fitted->column_of_label,
           job->layout.classes * sizeof(uint16_t));
    if (dt_criterion_suits(node->criterion, job->summary))
        return true;
    dt_criterion_copy(node->criterion, node->fitted);
    return false;
}

/* Returns whether a histogram that came with it is of use. */
static bool take_summary(DtCoordinator *job, DtTopNode *node, const DtNodeRequest *stop,
                         DtPassReply *reply)
{
    DtNodeMoments moments = dt_node_moments(&job->layout, reply->moments + stop->summary);

    node->rows = training_rows(&job->layout, moments);
    node->headcount = reply->row_counts[stop->headcount];
    dt_expect_same_rows(job, node->rows > 0);
    dt_node_stats_from_moments(job, moments);

    bool may_split = !job->summary->pure && dt_is_large_enough(&job->options, node->rows);

    if (may_split && node->depth >= job->options.max_depth) {
        job->stopped_at_max_depth |= node->tree == 0;
        may_split = false;
    }
    if (!may_split || job->layout.features == 0) {
        make_tree_node(job, node, moments);
        dt_end_search(job, node);
    } else if (!(stop->asks & DT_ASK_HISTOGRAM) && node->depth > 0 &&
               dt_should_fetch(job, node, (double)node->headcount.rows)) {
        node->need = DT_NEEDS_ROWS;
    } else {
        make_tree_node(job, node, moments);
        return start_search(job, node, moments);
    }
    return false;
}

static void add_children(DtCoordinator *job, DtTopNode *node)
{
    DtTreeNode *grown = *node->grown;
    uint32_t feature = (uint32_t)node->split.feature;

    for (DtSide side = DT_LEFT; side <= DT_RIGHT; side++) {
        DtTopNode child = {
            .parent = node,
            .side = side,
            .tree = node->tree,
            .depth = node->depth + 1,
            .grown = side == DT_LEFT ? &grown->left : &grown->right,
            .rows = side == DT_LEFT ? node->left_rows : node->rows - node->left_rows,
        };
        DtCodeRange *codes =
            &dt_add_top_node(job, child, node->fitted, node->codes)->codes[feature];

        if (isfinite(node->split.threshold))
            *(side == DT_LEFT ? &codes->last : &codes->first) =
                dt_feature_code(job, feature, node->split.threshold);
    }
    node->has_children = true;
}

static void keep_split(DtCoordinator *job, DtTopNode *node)
{
    const DtSearch *search = job->search;
    DtNodeDetail kept = {0};
    DtTreeNode in_fold = {.detail = &kept};
    DtTreeNode *keeper = node->tree == 0 ? *node->grown : &in_fold;

    dt_tree_keep_splits(job->host, &job->pool, keeper, search->found, 0,
                        (uint32_t)search->found_count - 1, search->split_levels);
    node->split = keeper->detail->splits[0];
    node->split_levels = keeper->detail->split_levels;
    node->left_rows = dt_slices_left_rows(search, node->slices, search->found);
}

static void search_node(DtCoordinator *job, DtTopNode *node)
{
    DtSearch *search = job->search;
    bool wants_rivals = node->tree == 0 && node->rows >= dt_job_min_rows_for_rivals(job);

    dt_search_for_splits(search, node->criterion, &job->options, wants_rivals,
                         job->trees[node->tree].handicapped);
    search->question.design_effect = node->design_effect;
    memcpy(search->total, node->total, dt_sums_width(node->criterion->shape) * sizeof(int64_t));

    DtSearchState state = dt_slices_search(search, node->slices);
    bool is_chosen = state != DT_SEARCH_OPEN && search->found_count > 0;
    bool needs_sides = is_chosen && dt_search_misweighs_sides(search);

    node->need = DT_NEEDS_RANGES;
    if (is_chosen && (state == DT_SEARCH_DONE || !node->has_children))
        keep_split(job, node);
    if (is_chosen && !needs_sides && !node->has_children)
        add_children(job, node);
    if (state == DT_SEARCH_DONE && needs_sides) {
        dt_clear_node_slices(job, node);
        node->need = DT_NEEDS_SIDES;
    } else if (state == DT_SEARCH_DONE) {
        dt_end_search(job, node);
    }
}

static const bool *find_handicapped(DtCoordinator *job, const DtTopNode *root)
{
    bool *handicapped = DT_POOL_NEW(job->host, &job->pool, bool, job->layout.features);
    bool any = false;

    for (uint32_t f = 0; f < job->layout.features; f++) {
        handicapped[f] =
            dt_is_categorical(job->data.features[f].type) && root->slices[f].count > DT_FEW_LEVELS;
        any |= handicapped[f];
    }
    return any ? handicapped : NULL;
}

static void take_histogram(DtCoordinator *job, DtTopNode *node, const DtExchange *exchange)
{
    dt_cut_by_histogram(job, node, exchange);
    if (node->depth == 0)
        job->trees[node->tree].handicapped = find_handicapped(job, node);
    search_node(job, node);
}

static void take_sides(DtCoordinator *job, DtTopNode *node, const DtMoments *sides)
{
    node->split.missing_left =
        dt_left_is_larger(dt_moments_weight(&sides[DT_LEFT]), dt_moments_weight(&sides[DT_RIGHT]));
    node->left_rows =
        (int64_t)(sides[DT_LEFT].rows + (node->split.missing_left ? sides[DT_NO_SIDE].rows : 0));
    if (node->tree == 0)
        ((DtSplit *)(*node->grown)->detail->splits)->missing_left = node->split.missing_left;
    add_children(job, node);
    dt_end_search(job, node);
}

static void advance_node(DtCoordinator *job, DtTopNode *node, const DtExchange *exchange)
{
    const DtNodeRequest *stop = dt_request_node(exchange->request, node->stop);
    const DtMoments *moments = exchange->reply->moments;
    bool has_histogram = stop->asks & DT_ASK_HISTOGRAM;

    if (stop->asks & DT_ASK_LOSSES) {
        (*node->grown)->visit->losses = dt_losses_from_moments(job, moments + stop->losses);
        dt_release(job->host, node->means);
        node->means = NULL;
    }
    if (stop->asks & DT_ASK_STATS)
        has_histogram &= take_summary(job, node, stop, exchange->reply);
    if (has_histogram)
        take_histogram(job, node, exchange);
    if (stop->asks & DT_ASK_RANGES) {
        node->rounds++;
        dt_cut_by_ranges(job, node, exchange);
        search_node(job, node);
    }
    if (stop->asks & DT_ASK_SIDES)
        take_sides(job, node, moments + stop->sides);
}

void dt_advance_nodes(DtCoordinator *job, const DtPassRequest *request, DtPassReply *reply)
{
    DtExchange exchange = dt_exchange_open(job, request, reply);

    for (DtTopNode *node = job->nodes; node != NULL; node = node->next) {
        if (node->stop != 0)
            advance_node(job, node, &exchange);
        dt_check_cancel(job->host);
    }
    dt_exchange_close(job, &exchange);
    dt_reply_destroy(job->host, reply);
}
