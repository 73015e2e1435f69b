/*
 * Fetching as many nodes as fit in memory would take a pass for each such batch, and so time by the
 * square of the table. Instead all go to a file, where each node has a stretch of its known size.
 * The folds' trees divide the same rows differently, so the file is laid out anew for each tree,
 * from a copy of the rows as they came.
 */
#include "engine/passes/coordinator/fetch.h"

#include "engine/passes/coordinator/subtree.h"
#include "engine/passes/spill/stream.h"

typedef struct Destination {
    DtTopNode *node;
    DtStream stream;
    DtRowCount headcount;
} Destination;

typedef struct Fetch {
    DtCoordinator *job;
    DtBytes request;
    DtPass *pass;
    size_t row_bytes;
    bool keeps_copy;
    DtStream copy;

    uint32_t tree;             /* that is being laid out */
    Destination *destinations; /* by stop */
} Fetch;

static bool is_wanted(const Fetch *fetch, const DtTopNode *node)
{
    return node->need == DT_NEEDS_ROWS && node->tree == fetch->tree;
}

static void deliver_row(Fetch *fetch, const double *row)
{
    uint32_t stop = dt_pass_fetching_node(fetch->pass, fetch->tree, row);
    Destination *to = &fetch->destinations[stop];

    if (stop == 0)
        return;
    dt_expect_same_rows(fetch->job, to->headcount.rows < to->node->headcount.rows);
    to->headcount.rows++;
    to->headcount.checksum += dt_row_hash(&fetch->job->layout, row);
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
    const DtHost *host = fetch->job->host;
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
    DtCoordinator *job = fetch->job;
    uint64_t offset = 0;
    size_t count = 0;

    for (const DtTopNode *node = job->nodes; node != NULL; node = node->next)
        count += is_wanted(fetch, node);
    for (DtTopNode *node = job->nodes; node != NULL && count > 0; node = node->next) {
        if (!is_wanted(fetch, node))
            continue;
        fetch->destinations[node->stop] = (Destination){
            .node = node,
            .stream = dt_stream_open(job->host, job->set->source, DT_FILE_ROWS_BY_NODE, offset,
                                     DT_MAX(job->allowance.reply_bytes / count, fetch->row_bytes)),
        };
        offset += node->headcount.rows * fetch->row_bytes;
    }
    return count > 0;
}

static void close_destinations(Fetch *fetch)
{
    for (const DtTopNode *node = fetch->job->nodes; node != NULL; node = node->next) {
        Destination *to = &fetch->destinations[node->stop];

        if (!is_wanted(fetch, node))
            continue;
        dt_expect_same_rows(fetch->job, to->headcount.rows == node->headcount.rows &&
                                            to->headcount.checksum == node->headcount.checksum);
        dt_stream_flush(&to->stream);
        dt_release(fetch->job->host, to->stream.buffer);
    }
}

static void finish_nodes(Fetch *fetch)
{
    uint64_t offset = 0;

    for (DtTopNode *node = fetch->job->nodes; node != NULL; node = node->next) {
        if (!is_wanted(fetch, node))
            continue;
        dt_finish_subtree(fetch->job, node, fetch->pass, offset);
        offset += node->headcount.rows * fetch->row_bytes;
    }
}

static void finish_trees(Fetch *fetch)
{
    DtCoordinator *job = fetch->job;
    uint64_t copied_bytes = 0;
    bool is_fetched = false;

    for (fetch->tree = 0; fetch->tree < dt_layout_trees(&job->layout); fetch->tree++) {
        if (!open_destinations(fetch))
            continue;
        if (is_fetched) {
            replay_copy(fetch, copied_bytes);
        } else {
            job->set->source->fetch(job->set->source, fetch->request, receive_row, fetch);
            dt_stream_flush(&fetch->copy);
            copied_bytes = fetch->copy.offset;
            is_fetched = true;
        }
        close_destinations(fetch);
        finish_nodes(fetch);
        if (job->options.report_progress != NULL && job->layout.folds > 0)
            job->options.report_progress(DT_PHASE_VALIDATING, fetch->tree);
    }
}

bool dt_finish_small_nodes(DtCoordinator *job)
{
    const DtHost *host = job->host;
    DtPassRequest request = dt_start_request(job);

    for (DtTopNode *node = job->nodes; node != NULL; node = node->next) {
        if (node->need == DT_NEEDS_ROWS)
            dt_request_about(job, &request, node)->asks = DT_ASK_ROWS;
    }

    uint32_t stops = request.head.counts[DT_NODES];
    Fetch fetch = {
        .job = job,
        .request = dt_pass_request_pack(host, &request),
        .row_bytes = dt_row_width(&job->layout) * sizeof(double),
        .keeps_copy = job->layout.folds > 0,
        .copy = dt_stream_open(host, job->set->source, DT_FILE_FETCHED_ROWS, 0,
                               job->allowance.reply_bytes / 8),
        .destinations = DT_NEW_ZEROED(host, Destination, stops),
    };

    dt_pass_request_destroy(host, &request);
    fetch.pass = dt_pass_open(host, fetch.request);
    finish_trees(&fetch);

    DtPassReply unused = dt_pass_close(fetch.pass);

    dt_reply_destroy(host, &unused);
    dt_release(host, fetch.destinations);
    dt_release(host, fetch.copy.buffer);
    dt_release(host, (void *)fetch.request.start);
    return stops > 1;
}
