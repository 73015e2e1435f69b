/*
 * The packed form of a model: a header, then its arrays end to end. docs/format.md gives the
 * layout. Equal models pack to equal bytes, however their arrays were laid out.
 */
#pragma once

#include "engine/model/model.h"

#define DT_LATEST_FORMAT_VERSION 2

typedef struct DtPacked {
    char *memory; /* the caller's prefix, zeroed, and then the model */
    size_t bytes; /* of the model alone */
} DtPacked;

/*
 * Packs a model from any source, and fails unless it is valid and within DT_MAX_MODEL_BYTES.
 * `prefix` bytes, a multiple of 8, are left before it for the caller.
 */
DtPacked dt_model_pack(const DtHost *host, const DtModel *model, size_t prefix);

/*
 * Points a model at packed bytes, which must be aligned for a double. Checks only the header:
 * bytes that dt_model_pack did not make must go through it before any other use.
 */
DtModel dt_model_open(const DtHost *host, const char *packed, size_t bytes);

/* The earliest format that can hold the model. Packing uses it, so old models keep their bytes. */
uint32_t dt_format_version(const DtModel *model);

/* Fails unless this release reads that version. */
void dt_check_format_version(const DtHost *host, int64_t version);

/* Fails when a model of that many packed bytes is past the limit. */
void dt_check_model_bytes(const DtHost *host, uint64_t bytes);

/*
 * For a model that was just packed, so that its spans and texts lie within it and none overlap.
 * What only the server can judge (encodings, and the JSON of the options) is left to it.
 */
void dt_check_model(const DtHost *host, const DtModel *model);

#define dt_refuse_model(host, ...)                                                                 \
    dt_fail(host, DT_ERROR_BAD_MODEL, NULL, "invalid dtree model: " __VA_ARGS__)
