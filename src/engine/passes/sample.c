#include "engine/passes/sample.h"

#define SAMPLE_ROWS 4096

/* A column's two patterns, in half-empty tables that inquiry and reply hold a few times over. */
#define COPY_SEARCH_BYTES_PER_TERM 256

/* No tree has begun, so the search may take this many times what a reply does. */
#define COPY_SEARCH_REPLIES 4

static size_t row_bytes(const DtPassJob *job)
{
    return dt_row_width(&job->layout) * sizeof(double);
}

void dt_ask_for_sample(const DtPassJob *job, DtInquiry *inquiry)
{
    double rows =
        fmin(SAMPLE_ROWS, (double)job->allowance.reply_bytes / 2 / (double)row_bytes(job));

    inquiry->head.sampled_share = rows / (double)job->set->rows;
    inquiry->head.record_bytes = job->layout.features > 0 ? job->allowance.reply_bytes : 0;
}

void dt_take_sample(DtPassJob *job, const DtReply *reply)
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
    DtPassJob *job = table;
    DtInquiry inquiry = dt_job_inquiry(job);

    dt_inquiry_add(job->host, &inquiry, DT_PATTERNS, patterns.slots, patterns.slot_count);
    inquiry.head.pattern_use = only_whole_rows ? DT_COUNT_WHOLE_ROWS : DT_COUNT_ALL_PATTERNS;
    inquiry.head.reply.headcounts += patterns.slot_count;

    DtReply reply = dt_job_ask(job, &inquiry);

    for (uint32_t slot = 0; slot < patterns.slot_count; slot++)
        counts[slot] = reply.headcounts[1 + slot].rows;
    dt_reply_destroy(job->host, &reply);
    dt_inquiry_destroy(job->host, &inquiry);
}

DtCopies dt_find_copies_in_passes(DtPassJob *job)
{
    const DtLayout *layout = &job->layout;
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
