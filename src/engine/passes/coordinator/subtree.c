#include "engine/passes/coordinator/subtree.h"

#include "engine/grow/grow.h"
#include "engine/passes/spill/store.h"
#include "engine/support/tuning.h"

#define READ_BYTES ((size_t)1024 * 1024)

/* A node this small that does not fit will not be helped by another split. */
#define HOPELESS_ROWS 16

/* Stands between the work arena and its parent, to learn that the budget is spent. */
typedef struct Guard {
    DtHost host;
    const DtHost *parent;
    sigjmp_buf out_of_budget;
} Guard;

static void guard_fail(const DtHost *host, DtErrorKind kind, const char *message, const char *hint)
{
    Guard *guard = (Guard *)host;

    if (kind == DT_ERROR_MEMORY_BUDGET)
        siglongjmp(guard->out_of_budget, 1);
    guard->parent->fail(guard->parent, kind, message, hint);
}

static void guard_check_cancel(const DtHost *host, void (*before_unwind)(void *), void *argument)
{
    const DtHost *parent = ((const Guard *)host)->parent;

    parent->check_cancel(parent, before_unwind, argument);
}

static const DtMatrix *read_rows(const DtCoordinator *job, size_t count, uint64_t offset)
{
    const DtHost *host = &job->work->host;
    DtRowSource *source = job->set->source;
    size_t width = dt_row_width(&job->layout);
    size_t bytes = count * width * sizeof(double);
    double **block = DT_NEW(host, double *, 1);
    DtMatrix *matrix = DT_NEW(host, DtMatrix, 1);

    *block = DT_NEW(host, double, count *width);
    for (size_t done = 0; done < bytes; done += READ_BYTES) {
        source->read(source, DT_FILE_ROWS_BY_NODE, offset + done, (char *)*block + done,
                     DT_MIN(READ_BYTES, bytes - done));
        dt_check_cancel(host);
    }
    *matrix = dt_matrix_of_block(block, count, width);
    return matrix;
}

static DtSample part_of_rows(const DtCoordinator *job, const DtTopNode *node, const DtPass *pass,
                             const DtMatrix *rows)
{
    const DtHost *host = &job->work->host;
    DtSample part = {
        .rows = DT_NEW(host, uint32_t, rows->rows),
        .held_out = DT_NEW(host, uint32_t, node->tree > 0 ? rows->rows : 0),
        .depth = node->depth,
    };

    for (uint32_t i = 0; i < rows->rows; i++) {
        if (dt_pass_holds_out(pass, node->tree, dt_matrix_row(rows, i)))
            part.held_out[part.held_out_count++] = i;
        else
            part.rows[part.row_count++] = i;
        if (i % dt_rows_per_check(rows->width) == 0)
            dt_check_cancel(host);
    }
    return part;
}

static void grow_subtree(DtCoordinator *job, DtTopNode *node, const DtPass *pass, uint64_t offset)
{
    const DtMatrix *rows = read_rows(job, node->headcount.rows, offset);
    DtData data = dt_data_of_rows(job, rows);
    DtSample part = part_of_rows(job, node, pass, rows);
    DtOptions options = job->options;
    DtLossFunction scoring = job->scoring;
    bool is_small = rows->rows * rows->width < DT_MIN_THREADED_WORK;
    DtTeam *team = dt_team_start(job->work, is_small ? 1 : options.max_threads);
    DtTreeNode *root;

    /* Without folds, the grower need not keep its sorted lists for another tree. */
    if (node->tree == 0)
        options.folds = 0;
    scoring.data = &data;

    DtTreeSpec growth = {
        .forest = dt_training_create(team, &data, &options),
        .handicapped = job->trees[node->tree].handicapped,
        .is_full_tree = node->tree == 0,
        .min_rows_for_rivals = dt_job_min_rows_for_rivals(job),
        .scoring = &scoring,
    };

    dt_grow(dt_team_leader(team), &growth, part, &root);
    dt_team_finish(team);
    dt_team_stop(team);
    dt_release(&job->work->host, rows->blocks[0]);
    dt_store_subtree(job, node, root, &data);
    job->stopped_at_max_depth |= growth.is_full_tree && growth.stopped_at_max_depth;
}

static bool grow_within_budget(DtCoordinator *job, DtTopNode *node, const DtPass *pass,
                               uint64_t offset, Guard *guard)
{
    if (sigsetjmp(guard->out_of_budget, 0) != 0)
        return false;
    grow_subtree(job, node, pass, offset);
    return true;
}

void dt_finish_subtree(DtCoordinator *job, DtTopNode *node, const DtPass *pass, uint64_t offset)
{
    Guard guard = {.host = {.fail = guard_fail, .check_cancel = guard_check_cancel},
                   .parent = job->work->parent};
    double rows = (double)node->headcount.rows;

    if (rows > HOPELESS_ROWS)
        job->work->parent = &guard.host;

    bool is_grown = grow_within_budget(job, node, pass, offset, &guard);

    job->work->parent = guard.parent;
    dt_arena_reset(job->work);
    if (is_grown) {
        dt_end_search(job, node);
        return;
    }
    node->need = DT_NEEDS_STATS;
    job->allowance.node_bytes =
        DT_MIN(job->allowance.node_bytes, (size_t)(dt_subtree_bytes(job, node, rows) * 2 / 3));
}
