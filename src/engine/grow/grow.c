#include "engine/grow/grow.h"

#include "engine/grow/divide.h"
#include "engine/support/tuning.h"

/* A histogram that a node is handed, with the criterion that its sums are in. Both may be NULL. */
typedef struct Inheritance {
    DtHistogram histogram;
    DtCriterion *criterion;
} Inheritance;

typedef struct SharedSubtree {
    DtTreeSpec *growth;
    DtSample part;
    Inheritance inheritance;
    DtTreeNode **root;
} SharedSubtree;

static bool suits_lists(const DtTraining *forest, uint32_t rows)
{
    const DtData *data = forest->data;
    bool bins_are_cheap = data->class_count <= 2 && data->target_count <= 1 &&
                          data->weights == NULL && forest->measure.kind != DT_GAIN_ENTROPY;

    if (data->feature_count == 0)
        return true;
    if (data->class_count > DT_MANY_CLASSES &&
        (size_t)rows * data->feature_count <= DT_MAX_SORTED_ENTRIES)
        return true;

    /* All the folds share one sort of the whole table. */
    if (rows == data->row_count && forest->options->folds > 0)
        return rows <= DT_SORTED_ROWS;
    return rows <= (bins_are_cheap ? DT_SORTED_ROWS_FOR_CHEAP_BINS : DT_SORTED_ROWS);
}

static void sort_feature(DtGrower *grower, const DtData *data, const uint32_t *rows, DtLists lists,
                         uint32_t feature)
{
    dt_data_sort_rows(grower->host, &grower->bin_scratch.sorter, data, feature, rows, lists.count,
                      dt_list(lists, feature));
}

static uint32_t *numbered_rows(DtGrower *grower, uint32_t count)
{
    return dt_number_rows(DT_SCRATCH(grower->host, &grower->list_rows, uint32_t, count), count);
}

static DtGrower *grower_of(const DtTraining *forest, DtThread *worker)
{
    DtGrower *grower = &forest->growers[worker->index];
    const DtHost *host = &worker->host;

    if (grower->worker == NULL) {
        grower->worker = worker;
        grower->host = host;
        grower->summary = dt_node_stats_create(host, forest->data, forest->options);
        grower->search = dt_search_create(host, forest->data);
        grower->criterion = dt_criterion_create(host, forest->data, &forest->measure);
        grower->sides = DT_NEW_ZEROED(host, uint16_t, forest->data->row_count + DT_LIST_SLACK);
    }
    return grower;
}

static void sort_whole_feature(DtThread *worker, void *context, size_t feature)
{
    const DtTraining *forest = context;
    DtGrower *grower = grower_of(forest, worker);

    sort_feature(grower, forest->data, numbered_rows(grower, forest->data->row_count),
                 forest->sorted, (uint32_t)feature);
}

DtTraining *dt_training_create(DtTeam *team, const DtData *data, const DtOptions *options)
{
    const DtHost *host = &dt_team_leader(team)->host;
    DtTraining *forest = DT_NEW(host, DtTraining, 1);

    *forest = (DtTraining){
        .team = team,
        .data = data,
        .options = options,
        .measure = dt_measure_prepare(host, data, options),
        .growers = DT_NEW_ZEROED(host, DtGrower, dt_team_size(team)),
    };
    if (suits_lists(forest, data->row_count)) {
        forest->sorted = dt_lists_reserve(host, &(DtScratch){0}, data, data->row_count);
        dt_team_for_each(team, data->feature_count, sort_whole_feature, forest);
    } else {
        forest->codes = dt_codes_create(team, data, forest->measure.use_avx512);
    }
    return forest;
}

void dt_training_reorder(DtTraining *forest, const uint32_t *order)
{
    const DtHost *host = &dt_team_leader(forest->team)->host;
    const DtData *data = forest->data;

    /* Many targets would be costly to copy, and fill whole cache lines anyway. */
    if (forest->codes == NULL || data->target_count > 1)
        return;
    dt_codes_reorder(forest->team, forest->codes, data, order);
    forest->data =
        dt_data_extract(host, DT_NEW_ZEROED(host, DtExtract, 1), data, order, data->row_count);
}

/* Makes the node and leaves its summary in the grower. Returns whether to try to split it. */
static bool start_node(DtGrower *grower, DtTreeSpec *growth, const DtData *data, DtSample part,
                       DtTreeNode **node)
{
    const DtOptions *options = growth->forest->options;

    /* The same rows grow the same subtree, so a fold that left none out here shares it. */
    if (part.guide != NULL && part.guide->rows == part.row_count && part.held_out_count == 0) {
        *node = part.guide;
        return false;
    }

    dt_check_cancel(grower->host);
    dt_node_stats_from_rows(grower->host, grower->summary, data, part.rows, part.row_count);
    *node = dt_tree_node(grower->host, dt_node_pool(grower, growth), grower->summary,
                         growth->is_full_tree);
    if (part.held_out_count > 0)
        (*node)->visit = dt_held_out_loss(grower->host, &grower->fold_nodes, growth->scoring,
                                          grower->summary, part.held_out, part.held_out_count);

    if (grower->summary->pure || !dt_is_large_enough(options, part.row_count))
        return false;
    if (part.depth >= options->max_depth && !growth->stopped_at_max_depth)
        growth->stopped_at_max_depth = true;
    return part.depth < options->max_depth;
}

static void split_by_lists(DtGrower *grower, DtTreeSpec *growth, DtTreeNode *node, DtNodeRows rows)
{
    DtSample children[2];
    DtLists parent_lists = rows.lists;
    bool lists_are_divided = false; /* often neither child needs them */

    dt_criterion_fit(grower->criterion, rows.data, grower->summary);
    dt_sums_of_node(grower->host, grower->criterion, grower->summary, rows.part.rows,
                    grower->search->total);
    rows.criterion = grower->criterion;
    if (!dt_divide_node(grower, growth, node, &rows, children))
        return;

    for (DtSide side = DT_LEFT; side <= DT_RIGHT; side++) {
        DtTreeNode **child = side == DT_LEFT ? &node->left : &node->right;

        rows.part = children[side];
        rows.lists.count = rows.part.row_count;
        if (start_node(grower, growth, rows.data, rows.part, child)) {
            if (!lists_are_divided)
                dt_lists_divide(grower->host, &grower->spare, rows.criterion, parent_lists,
                                grower->sides);
            lists_are_divided = true;
            split_by_lists(grower, growth, *child, rows);
        }
        rows.lists.entries += rows.lists.count;
    }
}

static void sort_and_split(DtGrower *grower, DtTreeSpec *growth, DtTreeNode *node, DtSample part)
{
    const DtData *data = dt_data_extract(grower->host, &grower->extract, growth->forest->data,
                                         part.rows, part.row_count);
    DtNodeRows rows = {
        .data = data,
        .part = part,
        .lists = dt_lists_reserve(grower->host, &grower->lists, data, part.row_count),
    };

    rows.part.rows = numbered_rows(grower, part.row_count);
    for (uint32_t feature = 0; feature < data->feature_count; feature++)
        sort_feature(grower, data, rows.part.rows, rows.lists, feature);
    split_by_lists(grower, growth, node, rows);
    for (uint32_t i = 0; i < part.row_count && growth->is_full_tree; i++)
        part.rows[i] = data->source_rows[rows.part.rows[i]];
}

static void release_inheritance(const DtHost *host, Inheritance *inheritance)
{
    dt_release(host, inheritance->histogram.cells);
    if (inheritance->criterion != NULL)
        dt_criterion_destroy(host, inheritance->criterion);
    *inheritance = (Inheritance){0};
}

/* Leaves the node's sums in the grower. The histogram stays empty if not all features fit. */
static void ensure_histogram(DtGrower *grower, const DtTraining *forest, DtSample part,
                             Inheritance *own)
{
    const DtHost *host = grower->host;
    int64_t *total = grower->search->total;

    if (own->histogram.cells != NULL && dt_criterion_suits(own->criterion, grower->summary)) {
        dt_histogram_sum(&own->histogram, 0, DT_CELLS_PER_FEATURE, total);
        return;
    }
    release_inheritance(host, own);
    own->criterion = dt_criterion_create(host, forest->data, &forest->measure);
    dt_criterion_fit(own->criterion, forest->data, grower->summary);
    own->histogram = dt_histogram_plan(own->criterion->shape, 0, forest->data->feature_count);
    if (own->histogram.feature_count < forest->data->feature_count) {
        dt_sums_of_node(host, own->criterion, grower->summary, part.rows, total);
        return;
    }
    dt_histogram_fill(host, &own->histogram, forest->codes, own->criterion, part.rows,
                      part.row_count);
    dt_histogram_sum(&own->histogram, 0, DT_CELLS_PER_FEATURE, total);
}

/* Fills the smaller child's histogram, and turns the parent's into the larger child's. */
static Inheritance divide_histogram(DtGrower *grower, const DtTraining *forest, DtSample smaller,
                                    DtSample larger, Inheritance *parent)
{
    Inheritance child = {0};

    if (parent->histogram.cells == NULL || larger.depth >= forest->options->max_depth ||
        !dt_is_large_enough(forest->options, larger.row_count) ||
        suits_lists(forest, larger.row_count)) {
        release_inheritance(grower->host, parent);
        return child;
    }
    child.histogram = parent->histogram;
    child.criterion = dt_criterion_create(grower->host, forest->data, &forest->measure);
    dt_criterion_copy(child.criterion, parent->criterion);
    dt_histogram_fill(grower->host, &child.histogram, forest->codes, child.criterion, smaller.rows,
                      smaller.row_count);
    dt_histogram_subtract(&parent->histogram, &child.histogram);
    return child;
}

static void grow_by_bins(DtGrower *grower, DtTreeSpec *growth, DtSample part, Inheritance own,
                         DtTreeNode **node);

static void grow_shared_subtree(DtThread *worker, void *context)
{
    const SharedSubtree *subtree = context;

    grow_by_bins(grower_of(subtree->growth->forest, worker), subtree->growth, subtree->part,
                 subtree->inheritance, subtree->root);
}

static void grow_or_share(DtGrower *grower, SharedSubtree subtree)
{
    if (subtree.growth->is_full_tree && subtree.part.row_count >= DT_MIN_SHARED_ROWS &&
        dt_team_wants_job(grower->worker->team))
        dt_team_submit(grower->worker, grow_shared_subtree,
                       dt_pool_copy(grower->host, &grower->model_nodes, &subtree, sizeof(subtree)));
    else
        grow_shared_subtree(grower->worker, &subtree);
}

/* The smaller child goes first, so that few histograms wait at any time. */
static void grow_by_bins(DtGrower *grower, DtTreeSpec *growth, DtSample part, Inheritance own,
                         DtTreeNode **node)
{
    const DtTraining *forest = growth->forest;
    DtSample children[2];

    while (start_node(grower, growth, forest->data, part, node)) {
        if (suits_lists(forest, part.row_count)) {
            release_inheritance(grower->host, &own);
            sort_and_split(grower, growth, *node, part);
            break;
        }
        ensure_histogram(grower, forest, part, &own);

        DtNodeRows rows = {.data = forest->data, .part = part, .criterion = own.criterion};

        rows.histogram = own.histogram.cells != NULL ? &own.histogram : NULL;
        if (!dt_divide_node(grower, growth, *node, &rows, children))
            break;

        bool left_is_smaller = children[DT_LEFT].row_count <= children[DT_RIGHT].row_count;
        DtSample smaller = children[left_is_smaller ? DT_LEFT : DT_RIGHT];

        part = children[left_is_smaller ? DT_RIGHT : DT_LEFT];
        grow_or_share(grower, (SharedSubtree){growth, smaller,
                                              divide_histogram(grower, forest, smaller, part, &own),
                                              left_is_smaller ? &(*node)->left : &(*node)->right});
        node = left_is_smaller ? &(*node)->right : &(*node)->left;
    }
    release_inheritance(grower->host, &own);
}

/* The forest's lists without the rows held out. A lone tree may use them up. */
static DtLists lists_for_tree(DtGrower *grower, const DtTraining *forest, DtSample part)
{
    if (forest->options->folds == 0)
        return forest->sorted;

    DtLists lists = dt_lists_reserve(grower->host, &grower->lists, forest->data, part.row_count);

    memset(grower->sides, DT_LEFT, forest->data->row_count * sizeof(uint16_t));
    for (uint32_t i = 0; i < part.held_out_count; i++)
        grower->sides[part.held_out[i]] = DT_RIGHT;
    dt_lists_select(grower->host, &grower->spare, grower->criterion, forest->sorted, grower->sides,
                    lists);
    return lists;
}

void dt_grow(DtThread *worker, DtTreeSpec *growth, DtSample part, DtTreeNode **root)
{
    const DtTraining *forest = growth->forest;
    DtGrower *grower = grower_of(forest, worker);

    if (forest->codes != NULL)
        grow_by_bins(grower, growth, part, (Inheritance){0}, root);
    else if (start_node(grower, growth, forest->data, part, root))
        split_by_lists(grower, growth, *root,
                       (DtNodeRows){.data = forest->data,
                                    .part = part,
                                    .lists = lists_for_tree(grower, forest, part)});
}
