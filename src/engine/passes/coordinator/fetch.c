/*
 * Fetching as many nodes as fit in memory would take a pass for each such batch, and so time by the
 * square of the table. Instead all go to a file, where each node has a stretch of its known size.
 * The folds' trees divide the same rows differently, so the file is laid out anew for each tree,
 * from a copy of the rows as they came.
 */
#include "engine/passes/coordinator/steps.h"
#include "engine/passes/spill/stream.h"

typedef struct Destination {
    DtTopNode *node;
    DtStream stream;
    DtRowCount received;
} Destination;

typedef struct Fetch {
    DtCoordinator *coordinator;
    DtBytes request;
    DtPass *pass;
    size_t row_bytes;
    bool keeps_copy;
    DtStream copy;

    uint32_t tree;             /* that is being laid out */
    Destination *destinations; /* by the node's index in the request */
} Fetch;

static bool is_wanted(const Fetch *fetch, const DtTopNode *node)
{
    return node->state == DT_NEEDS_ROWS && node->tree == fetch->tree;
}

static void deliver_row(Fetch *fetch, const double *row)
{
    uint32_t index = dt_pass_fetching_node(fetch->pass, fetch->tree, row);
    Destination *to = &fetch->destinations[index];

    if (index == 0)
        return;
    dt_expect_same_rows(fetch->coordinator, to->received.rows < to->node->all_rows.rows);
    to->received.rows++;
    to->received.checksum += dt_row_hash(&fetch->coordinator->layout, row);
    dt_stream_write(&to->stream, row, fetch->row_bytes);
}

static void receive_row(void *argument, const double *row)
{
    Fetch *fetch = argument;

    deliver_row(fetch, row);
    if (fetch->keeps_copy && dt_pass_wants_row(fetch->pass, row))
        dt_stream_write(&fetch->copy, row, fetch->row_bytes);
}

static void replay_copy(Fetch *fetch, uint64_t bytes)
{
    const DtHost *host = fetch->coordinator->host;
    double *row = dt_allocate(host, 1, fetch->row_bytes);

    dt_stream_seek(&fetch->copy, 0, bytes);
    for (uint64_t done = 0; done < bytes; done += fetch->row_bytes) {
        dt_stream_read(&fetch->copy, row, fetch->row_bytes);
        deliver_row(fetch, row);
        dt_check_cancel(host);
    }
    dt_release(host, row);
}

/* Returns false if the tree has no small node. */
static bool open_destinations(Fetch *fetch)
{
    DtCoordinator *coordinator = fetch->coordinator;
    uint64_t offset = 0;
    size_t count = 0;

    for (const DtTopNode *node = coordinator->nodes; node != NULL; node = node->next)
        count += is_wanted(fetch, node);
    for (DtTopNode *node = coordinator->nodes; node != NULL && count > 0; node = node->next) {
        if (!is_wanted(fetch, node))
            continue;
        fetch->destinations[node->in_request] = (Destination){
            .node = node,
            .stream = dt_stream_open(
                coordinator->host, coordinator->set->source, DT_FILE_ROWS_BY_NODE, offset,
                DT_MAX(coordinator->allowance.reply_bytes / count, fetch->row_bytes)),
        };
        offset += node->all_rows.rows * fetch->row_bytes;
    }
    return count > 0;
}

static void close_destinations(Fetch *fetch)
{
    for (const DtTopNode *node = fetch->coordinator->nodes; node != NULL; node = node->next) {
        Destination *to = &fetch->destinations[node->in_request];

        if (!is_wanted(fetch, node))
            continue;
        dt_expect_same_rows(fetch->coordinator,
                            to->received.rows == node->all_rows.rows &&
                                to->received.checksum == node->all_rows.checksum);
        dt_stream_flush(&to->stream);
        dt_release(fetch->coordinator->host, to->stream.buffer);
    }
}

static void finish_nodes(Fetch *fetch)
{
    uint64_t offset = 0;

    for (DtTopNode *node = fetch->coordinator->nodes; node != NULL; node = node->next) {
        if (!is_wanted(fetch, node))
            continue;
        dt_finish_subtree(fetch->coordinator, node, fetch->pass, offset);
        offset += node->all_rows.rows * fetch->row_bytes;
    }
}

static void finish_each_tree(Fetch *fetch)
{
    DtCoordinator *coordinator = fetch->coordinator;
    uint64_t copied_bytes = 0;
    bool is_fetched = false;

    for (fetch->tree = 0; fetch->tree < dt_layout_trees(&coordinator->layout); fetch->tree++) {
        if (!open_destinations(fetch))
            continue;
        if (is_fetched) {
            replay_copy(fetch, copied_bytes);
        } else {
            coordinator->set->source->fetch(coordinator->set->source, fetch->request, receive_row,
                                            fetch);
            dt_stream_flush(&fetch->copy);
            copied_bytes = fetch->copy.offset;
            is_fetched = true;
        }
        close_destinations(fetch);
        finish_nodes(fetch);
        if (coordinator->layout.folds > 0)
            dt_report_progress(&coordinator->options, DT_PHASE_VALIDATING, fetch->tree);
    }
}

bool dt_finish_small_nodes(DtCoordinator *coordinator)
{
    const DtHost *host = coordinator->host;
    DtPassRequest request = dt_start_request(coordinator);

    for (DtTopNode *node = coordinator->nodes; node != NULL; node = node->next) {
        if (node->state == DT_NEEDS_ROWS)
            dt_request_about(coordinator, &request, node)->asks = DT_ASK_ROWS;
    }

    uint32_t nodes = request.head.counts[DT_NODES];
    Fetch fetch = {
        .coordinator = coordinator,
        .request = dt_pass_request_pack(host, &request),
        .row_bytes = dt_row_width(&coordinator->layout) * sizeof(double),
        .keeps_copy = coordinator->layout.folds > 0,
        .copy = dt_stream_open(host, coordinator->set->source, DT_FILE_FETCHED_ROWS, 0,
                               coordinator->allowance.reply_bytes / 8),
        .destinations = DT_NEW_ZEROED(host, Destination, nodes),
    };

    dt_pass_request_destroy(host, &request);
    fetch.pass = dt_pass_open(host, fetch.request);
    finish_each_tree(&fetch);

    DtPassReply unused = dt_pass_close(fetch.pass);

    dt_reply_destroy(host, &unused);
    dt_release(host, fetch.destinations);
    dt_release(host, fetch.copy.buffer);
    dt_release(host, (void *)fetch.request.start);
    return nodes > 1;
}
