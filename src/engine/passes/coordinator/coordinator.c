#include "engine/passes/coordinator/coordinator.h"

#include "engine/support/tuning.h"

/* What a node of a tree takes, with and without the details that a model keeps. */
#define FULL_NODE_BYTES 330
#define FOLD_NODE_BYTES 180

/* What growing in memory takes for each row, apart from its values and their codes. */
#define ROW_WORK_BYTES 40
#define CODE_BYTES 3

#define MIN_BINS 32
#define MIN_ROWS_PER_BIN 16

/* The traffic for a cell, with its share of the later passes that open it. */
#define SENT_CELL_BYTES 64

DtTopNode *dt_add_top_node(DtCoordinator *job, DtTopNode node, const DtCriterion *criterion,
                           const DtCodeRange *codes)
{
    const DtHost *host = job->host;

    node.need = DT_NEEDS_STATS;
    node.criterion = dt_criterion_create(host, &job->data, &job->measure);
    dt_criterion_copy(node.criterion, criterion);
    node.codes = memcpy(DT_NEW(host, DtCodeRange, job->layout.features), codes,
                        job->layout.features * sizeof(DtCodeRange));

    DtTopNode *added = dt_pool_copy(host, &job->pool, &node, sizeof(node));

    *job->last_link = added;
    job->last_link = &added->next;
    return added;
}

void dt_clear_node_slices(DtCoordinator *job, DtTopNode *node)
{
    for (uint32_t f = 0; node->slices != NULL && f < job->layout.features; f++)
        dt_slices_clear(job->host, &node->slices[f]);
    dt_release(job->host, node->slices);
    dt_release(job->host, node->total);
    node->slices = NULL;
    node->total = NULL;
}

void dt_end_search(DtCoordinator *job, DtTopNode *node)
{
    dt_clear_node_slices(job, node);
    dt_criterion_destroy(job->host, node->criterion);
    if (node->fitted != NULL)
        dt_criterion_destroy(job->host, node->fitted);
    dt_release(job->host, node->codes);
    node->need = DT_NEEDS_NOTHING;
}

DtData dt_data_of_rows(const DtCoordinator *job, const DtMatrix *rows)
{
    const DtHost *host = &job->work->host;
    const DtRowLayout *layout = &job->layout;
    const double *class_weights = job->options.class_weights;
    uint16_t *labels = DT_NEW(host, uint16_t, layout->classes > 0 ? rows->rows : 0);
    double *weights = layout->has_weights ? DT_NEW(host, double, rows->rows) : NULL;
    double **targets = DT_NEW(host, double *, 1);
    DtData data = job->data;

    *targets = DT_NEW(host, double, rows->rows * layout->targets);
    for (size_t i = 0; i < rows->rows; i++) {
        const double *row = dt_matrix_row(rows, i);

        memcpy(*targets + i * layout->targets, row + layout->features,
               layout->targets * sizeof(double));
        if (layout->classes > 0)
            labels[i] = (uint16_t)row[layout->features];
        if (weights != NULL)
            weights[i] = row[dt_weight_position(layout)] *
                         (class_weights != NULL ? class_weights[labels[i]] : 1);
        if (i % DT_CANCEL_STRIDE == 0)
            dt_check_cancel(host);
    }
    data.row_count = (uint32_t)rows->rows;
    data.values = rows;
    data.labels = labels;
    data.targets = dt_matrix_of_block(targets, rows->rows, layout->targets);
    data.weights = weights;
    return data;
}

DtPassRequest dt_start_request(DtCoordinator *job)
{
    const DtHost *host = job->host;
    DtPassRequest request = dt_pass_request_create(host, job->layout);

    for (uint32_t label = 0; label < job->layout.classes; label++) {
        double weight = job->options.class_weights != NULL ? job->options.class_weights[label] : 1;

        dt_pass_request_add(host, &request, DT_NUMBERS, &weight, 1);
    }
    dt_pass_request_add(host, &request, DT_NUMBERS, job->measure.altered_priors,
                        job->layout.classes);
    dt_pass_request_add(host, &request, DT_NUMBERS, job->data.target_scales, job->layout.targets);
    if (job->copies.found) {
        dt_pass_request_add(host, &request, DT_PATTERNS, job->copies.by_chance.slots,
                            job->copies.by_chance.slot_count);
        request.head.pattern_use = DT_SPARE_FROM_COPIES;
    }
    request.head.portable = job->options.portable;
    request.head.per_root_cost = job->scoring.root_cost > 0 ? 1 / job->scoring.root_cost : 0;
    for (DtTopNode *node = job->nodes; node != NULL; node = node->next)
        node->stop = 0;
    return request;
}

static DtSpan add_levels(const DtHost *host, DtPassRequest *request, const uint32_t *levels,
                         DtSpan span)
{
    if (span.count > 0)
        span.start =
            dt_pass_request_add(host, request, DT_SPLIT_LEVELS, levels + span.start, span.count);
    return span;
}

DtNodeRequest *dt_request_about(DtCoordinator *job, DtPassRequest *request, DtTopNode *node)
{
    if (node->stop != 0)
        return dt_request_node(request, node->stop);
    if (node->parent != NULL)
        dt_request_about(job, request, node->parent);

    DtNodeRequest stop = {.split = node->split};

    stop.split.left_levels =
        add_levels(job->host, request, node->split_levels, node->split.left_levels);
    stop.split.right_levels =
        add_levels(job->host, request, node->split_levels, node->split.right_levels);
    node->stop = dt_pass_request_add(job->host, request, DT_NODES, &stop, 1);
    if (node->parent != NULL)
        dt_request_node(request, node->parent->stop)->children[node->side] = node->stop;
    else
        ((uint32_t *)request->lists[DT_ROOTS])[node->tree] = node->stop;
    return dt_request_node(request, node->stop);
}

void dt_expect_same_rows(const DtCoordinator *job, bool same)
{
    if (!same)
        job->set->source->refuse_changed_rows(job->set->source);
}

DtPassReply dt_run_pass(DtCoordinator *job, const DtPassRequest *request)
{
    DtBytes packed = dt_pass_request_pack(job->host, request);
    DtPassReply reply = job->set->source->ask(job->set->source, job->host, packed);

    dt_release(job->host, (void *)packed.start);
    dt_expect_same_rows(job, reply.parts > 0);
    if (memcmp(&reply.size, &request->head.reply, sizeof(reply.size)) != 0)
        dt_refuse_pass_message(job->host);
    if (job->parts == 0)
        job->headcount = reply.row_counts[0];
    job->parts = DT_MAX(job->parts, reply.parts);
    dt_expect_same_rows(job, reply.row_counts[0].rows == (uint64_t)job->set->rows &&
                                 reply.row_counts[0].checksum == job->headcount.checksum);
    return reply;
}

double dt_subtree_bytes(const DtCoordinator *job, const DtTopNode *node, double rows)
{
    const DtRowLayout *layout = &job->layout;
    double row_bytes = (double)(dt_row_width(layout) + layout->targets) * sizeof(double) +
                       (double)layout->features * CODE_BYTES + ROW_WORK_BYTES;
    double sorted_entries = layout->classes > DT_MANY_CLASSES
                                ? DT_MAX_SORTED_ENTRIES
                                : (double)DT_SORTED_ROWS * layout->features;
    double leaves = fmin(ldexp(1, job->options.max_depth - node->depth),
                         rows / job->options.min_leaf / (layout->classes == 2 ? 4 : 1));
    double node_bytes =
        node->tree == 0 ? FULL_NODE_BYTES + layout->targets * sizeof(double) : FOLD_NODE_BYTES;

    return rows * row_bytes + 2 * leaves * node_bytes +
           fmin(rows * layout->features, sorted_entries * job->options.max_threads) *
               sizeof(DtEntry);
}

/*
 * The weak features that are a split's rivals need fine bins, or nearly all of them must be opened.
 * But every worker sends its own, and together those should stay well below the rows.
 */
double dt_bins_for_node(const DtCoordinator *job, const DtTopNode *node)
{
    double rows = (double)node->rows;
    double bins = sqrt(rows) * (node->tree == 0 ? 2 : 0.5);

    return fmax(fmin(bins, rows / (double)job->parts / MIN_ROWS_PER_BIN), MIN_BINS);
}

/* With many workers, a node's last few levels are cheaper to grow there than to send its rows. */
static bool is_cheaper_in_passes(const DtCoordinator *job, const DtTopNode *node, double rows)
{
    int32_t levels = job->options.max_depth - node->depth;
    double cells = ldexp(dt_bins_for_node(job, node), levels) * job->layout.features;

    return 2 * (uint64_t)levels <= job->parts &&
           cells * (double)job->parts * SENT_CELL_BYTES <
               rows * (double)(dt_row_width(&job->layout) * sizeof(double));
}

bool dt_should_fetch(const DtCoordinator *job, const DtTopNode *node, double rows)
{
    return rows <= DT_MAX_ROWS_IN_MEMORY &&
           dt_subtree_bytes(job, node, rows) <= (double)job->allowance.node_bytes &&
           !is_cheaper_in_passes(job, node, rows);
}
