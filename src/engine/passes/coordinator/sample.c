#include "engine/passes/coordinator/sample.h"

#define SAMPLE_ROWS 4096

/* A column's two patterns, in half-empty tables that request and reply hold a few times over. */
#define COPY_SEARCH_BYTES_PER_TERM 256

/* No tree has begun, so the search may take this many times what a reply does. */
#define COPY_SEARCH_REPLIES 4

static size_t row_bytes(const DtCoordinator *job)
{
    return dt_row_width(&job->layout) * sizeof(double);
}

void dt_ask_for_sample(const DtCoordinator *job, DtPassRequest *request)
{
    double rows =
        fmin(SAMPLE_ROWS, (double)job->allowance.reply_bytes / 2 / (double)row_bytes(job));

    request->head.sampled_share = rows / (double)job->set->rows;
    request->head.record_bytes = job->layout.features > 0 ? job->allowance.reply_bytes : 0;
}

void dt_take_sample(DtCoordinator *job, const DtPassReply *reply)
{
    size_t rows = reply->record_bytes / row_bytes(job);
    size_t bytes = rows * row_bytes(job);
    double **block = DT_NEW(job->host, double *, 1);
    DtRowSorter sorter = {0};

    *block = dt_allocate(job->host, 1, bytes);
    job->sample = dt_matrix_of_block(block, rows, dt_row_width(&job->layout));
    job->codings = DT_NEW_ZEROED(job->host, DtCoding, job->layout.features);
    if (rows == 0)
        return;
    memcpy(*block, reply->records, bytes);
    job->allowance.node_bytes -= DT_MIN(bytes, job->allowance.node_bytes);

    DtData sample = job->data;

    sample.row_count = (uint32_t)rows;
    sample.values = &job->sample;
    for (uint32_t f = 0; f < job->layout.features; f++) {
        dt_plan_coding(&job->work->host, &sorter, &sample, f, &job->codings[f]);
        dt_check_cancel(job->host);
    }
    dt_arena_reset(job->work);
}

static void count_patterns(void *table, DtPatterns patterns, bool only_whole_rows, uint64_t *counts)
{
    DtCoordinator *job = table;
    DtPassRequest request = dt_start_request(job);

    dt_pass_request_add(job->host, &request, DT_PATTERNS, patterns.slots, patterns.slot_count);
    request.head.pattern_use = only_whole_rows ? DT_COUNT_WHOLE_ROWS : DT_COUNT_ALL_PATTERNS;
    request.head.reply.row_counts += patterns.slot_count;

    DtPassReply reply = dt_run_pass(job, &request);

    for (uint32_t slot = 0; slot < patterns.slot_count; slot++)
        counts[slot] = reply.row_counts[1 + slot].rows;
    dt_reply_destroy(job->host, &reply);
    dt_pass_request_destroy(job->host, &request);
}

DtCopies dt_find_copies_in_passes(DtCoordinator *job)
{
    const DtRowLayout *layout = &job->layout;
    size_t width = layout->features + 1;
    size_t affordable =
        COPY_SEARCH_REPLIES * job->allowance.reply_bytes / (width * COPY_SEARCH_BYTES_PER_TERM);
    size_t wanted = DT_MIN(dt_copy_sample_rows(layout->features), affordable);
    uint64_t *terms = DT_NEW(job->host, uint64_t, job->sample.rows * width);
    DtCopySearch search = {
        .rows = job->set->rows,
        .features = job->data.features,
        .feature_count = layout->features,
        .sample = terms,
        .count = count_patterns,
        .table = job,
    };

    /* By their draws, since the sample's order depends on the workers. */
    for (size_t i = 0; i < job->sample.rows; i++) {
        const double *row = dt_matrix_row(&job->sample, i);

        if (dt_sample_draw(dt_row_hash(layout, row)) < (double)wanted / (double)job->set->rows)
            dt_row_terms(layout, row, terms + width * search.sample_rows++);
    }

    DtCopies copies = dt_find_copies(job->host, &search);

    dt_release(job->host, terms);
    return copies;
}
