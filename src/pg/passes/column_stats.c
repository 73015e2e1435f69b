#include "postgres.h"

#include "libpq/pqformat.h"
#include "miscadmin.h"

#include "engine/support/limits.h"
#include "pg/passes/column_stats.h"

/* How often a part checks its memory. */
#define ROWS_PER_CHECK 64

/* A longer text counts as several values against the limit. */
#define BYTES_PER_TEXT 64

/* Stops following a possible identifier that takes too much memory. A query counts it later. */
static void limit_values(DtPassReader *reader)
{
    const DtPlan *plan = reader->spec.plan;
    size_t most_values = reader->spec.most_values;

    for (int i = 0; i < plan->other_count && reader->rows % ROWS_PER_CHECK == 0; i++) {
        DtFeatureColumn *state = &reader->features.others[i];

        if (state->distinct.count > most_values)
            dt_distinct_stop(reader->host, &state->distinct);
        if (state->levels == NULL ||
            dt_features_identifier(&reader->features, plan->others[i]) == NULL)
            continue;

        DtDictionary *dictionary = &state->levels[0]->dictionary;

        if (Max(dictionary->count, dictionary->pool.bytes / BYTES_PER_TEXT) > most_values) {
            dt_dictionary_clear(reader->host, dictionary);
            state->has_too_many_levels = true;
        }
    }
}

void dt_add_row_to_pass(DtPassReader *reader, int64 place)
{
    if (reader->spec.gathers_stats)
        limit_values(reader);
    else
        dt_pass_add_row(reader->pass, dt_reader_translate(reader, place));
}

static void send_levels(StringInfo message, const DtLevels *levels)
{
    const DtDictionary *dictionary = &levels->dictionary;

    pq_sendbyte(message, levels->has_words);
    pq_sendbyte(message, levels->has_fractions);
    dt_send_texts(message, dictionary->texts,
                  dictionary->texts_forgotten ? 0 : (int)dictionary->count);
}

static void merge_levels(const DtHost *host, StringInfo message, DtLevels *levels)
{
    levels->has_words |= pq_getmsgbyte(message) != 0;
    levels->has_fractions |= pq_getmsgbyte(message) != 0;

    DtNames texts = dt_receive_texts(message);

    for (int i = 0; i < texts.count; i++) {
        DtLabel label = {.bytes = texts.names[i], .length = strlen(texts.names[i])};
        uint64 hash = dt_hash_label(&label);

        if (dt_dictionary_find(&levels->dictionary, hash, &label) < 0)
            (void)dt_dictionary_add(host, &levels->dictionary, hash, &label);
        CHECK_FOR_INTERRUPTS();
    }
    pfree((void *)texts.names);
}

static void send_outcome(StringInfo message, const DtOutcomeReader *outcome)
{
    pq_sendint64(message, outcome->rows_skipped);
    pq_sendint64(message, outcome->weightless_rows);
    pq_sendbyte(message, outcome->lengths != NULL);
    for (int i = 0; outcome->lengths != NULL && i < outcome->plan->target_count; i++)
        pq_sendint32(message, outcome->lengths[i]);
    send_levels(message, &outcome->classes);
    send_levels(message, &outcome->folds);
}

static void merge_target_lengths(StringInfo message, DtOutcomeReader *outcome)
{
    const DtPlan *plan = outcome->plan;
    bool is_first = outcome->lengths == NULL;

    if (is_first)
        outcome->lengths = DT_NEW(outcome->host, int, plan->target_count);
    for (int i = 0; i < plan->target_count; i++) {
        int length = (int)pq_getmsgint(message, sizeof(int32));

        dt_check_array_length(plan->targets[i], is_first ? -1 : outcome->lengths[i], length);
        outcome->lengths[i] = length;
        outcome->width += is_first ? length : 0;
    }
}

static void merge_outcome(StringInfo message, DtOutcomeReader *outcome)
{
    outcome->rows_skipped += pq_getmsgint64(message);
    outcome->weightless_rows += pq_getmsgint64(message);
    if (pq_getmsgbyte(message) != 0)
        merge_target_lengths(message, outcome);
    merge_levels(outcome->host, message, &outcome->classes);
    merge_levels(outcome->host, message, &outcome->folds);
    if (outcome->plan->task == DT_CLASSIFICATION) {
        dt_check_class_count(outcome->plan, outcome->classes.dictionary.count);
        outcome->width = 1;
    }
}

static void send_feature(StringInfo message, const DtFeatureColumn *state)
{
    bool gave_up = state->has_too_many_levels || (state->length > 0 && state->levels != NULL &&
                                                  state->levels[0]->dictionary.texts_forgotten);

    pq_sendint32(message, state->length);
    pq_sendint64(message, state->present);
    pq_sendbyte(message, gave_up);
    pq_sendint64(message, state->distinct.repeats);
    pq_sendbyte(message, state->has_fraction);
    pq_sendfloat8(message, state->low);
    pq_sendfloat8(message, state->high);
    for (int i = 0; state->levels != NULL && i < state->length; i++)
        send_levels(message, state->levels[i]);
}

static void merge_feature(StringInfo message, DtFeatureReader *features, const DtPlanColumn *column)
{
    DtFeatureColumn *state = &features->others[column->slot];
    int length = (int)pq_getmsgint(message, sizeof(int32));

    if (length >= 0) {
        dt_check_array_length(column, state->length, length);
        dt_features_position_array(features, column, length);
    }
    state->present += pq_getmsgint64(message);
    state->has_too_many_levels |= pq_getmsgbyte(message) != 0;
    state->distinct.repeats += pq_getmsgint64(message);
    state->has_fraction |= pq_getmsgbyte(message) != 0;
    state->low = fmin(state->low, pq_getmsgfloat8(message));
    state->high = fmax(state->high, pq_getmsgfloat8(message));
    for (int i = 0; column->is_categorical && i < length; i++) {
        merge_levels(features->host, message, state->levels[i]);
        if (state->levels[i]->dictionary.count <= DT_MAX_LEVELS)
            continue;
        if (!column->may_be_identifier)
            dt_refuse_level_count(column);
        state->has_too_many_levels = true;
    }
    if (state->has_too_many_levels && column->is_categorical)
        dt_dictionary_clear(features->host, &state->levels[0]->dictionary);
}

static bool has_stats(const DtPlanColumn *column)
{
    return column->role == DT_ROLE_FEATURE && !column->is_plain;
}

DtPassReply dt_column_stats_reply(const DtPassReader *reader)
{
    const DtPlan *plan = reader->spec.plan;
    DtPassReply reply = dt_reply_create(reader->host, (DtReplySize){0});
    StringInfoData message;

    initStringInfo(&message);
    pq_sendint64(&message, reader->rows);
    send_outcome(&message, &reader->outcome);
    for (int i = 0; i < plan->column_count; i++) {
        if (has_stats(&plan->columns[i]))
            send_feature(&message, &reader->features.others[plan->columns[i].slot]);
    }
    memcpy(dt_reply_append(reader->host, &reply, message.len), message.data, message.len);
    pfree(message.data);
    return reply;
}

void dt_column_stats_merge(DtColumnStats *stats, const DtPackedScanSpec *spec,
                           const DtPassReply *reply)
{
    StringInfoData message;

    stats->rows = 0;
    stats->outcome.rows_skipped = 0;
    stats->outcome.weightless_rows = 0;
    if (reply->parts == 0)
        return;
    initStringInfo(&message);
    appendBinaryStringInfo(&message, reply->records, (int)Min(reply->record_bytes, PG_INT32_MAX));
    for (uint64 part = 0; part < reply->parts; part++) {
        stats->rows += pq_getmsgint64(&message);
        merge_outcome(&message, &stats->outcome);
        for (int i = 0; i < spec->column_count; i++) {
            if (has_stats(spec->columns[i]))
                merge_feature(&message, &stats->features, spec->columns[i]);
        }
    }
    pq_getmsgend(&message);
    pfree(message.data);
}
