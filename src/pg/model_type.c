/* The ways in and out of the SQL type dtree. */
#include "postgres.h"

#include "access/detoast.h"
#include "fmgr.h"
#include "libpq/pqformat.h"
#include "utils/builtins.h"
#include "utils/jsonb.h"

#include "engine/model/fields.h"
#include "engine/model/pack.h"
#include "pg/model_datum.h"
#include "pg/model_json.h"
#include "pg/pg_host.h"

/* PostgreSQL builds a jsonb from a tree of values that takes about 30 times the model's bytes. */
#define MAX_BYTES_FOR_JSONB ((size_t)16 * 1024 * 1024)

static Datum from_json(char *json)
{
    DtModel model = dt_model_from_json(json);
    Datum datum = dt_model_to_datum(&model);

    for (DtSectionId section = 0; section < DT_SECTION_COUNT; section++)
        pfree(unconstify(char *, dt_section_items(&model, section)));
    return datum;
}

static Datum from_bytes(const char *bytes, size_t count)
{
    dt_check_model_bytes(&dt_pg_host, count);

    char *aligned = memcpy(palloc(count), bytes, count);
    DtModel model = dt_model_open(&dt_pg_host, aligned, count);
    Datum datum = dt_model_to_datum(&model);

    pfree(aligned);
    return datum;
}

PG_FUNCTION_INFO_V1(dtree_in);
Datum dtree_in(PG_FUNCTION_ARGS)
{
    return from_json(PG_GETARG_CSTRING(0));
}

PG_FUNCTION_INFO_V1(dtree_out);
Datum dtree_out(PG_FUNCTION_ARGS)
{
    PG_RETURN_CSTRING(dt_model_to_json(dt_model_from_datum(PG_GETARG_DATUM(0))));
}

PG_FUNCTION_INFO_V1(dtree_recv);
Datum dtree_recv(PG_FUNCTION_ARGS)
{
    StringInfo message = (StringInfo)PG_GETARG_POINTER(0);
    int count = message->len - message->cursor;

    return from_bytes(pq_getmsgbytes(message, count), count);
}

PG_FUNCTION_INFO_V1(dtree_send);
Datum dtree_send(PG_FUNCTION_ARGS)
{
    const DtModelDatum *datum = (const DtModelDatum *)PG_DETOAST_DATUM(PG_GETARG_DATUM(0));
    StringInfoData message;

    pq_begintypsend(&message);
    pq_sendbytes(&message, datum->packed, (int)dt_packed_bytes(datum));
    PG_RETURN_BYTEA_P(pq_endtypsend(&message));
}

PG_FUNCTION_INFO_V1(dtree_from_bytea);
Datum dtree_from_bytea(PG_FUNCTION_ARGS)
{
    const bytea *bytes = PG_GETARG_BYTEA_PP(0);

    return from_bytes(VARDATA_ANY(bytes), VARSIZE_ANY_EXHDR(bytes));
}

PG_FUNCTION_INFO_V1(dtree_from_jsonb);
Datum dtree_from_jsonb(PG_FUNCTION_ARGS)
{
    return from_json(dt_jsonb_to_text(PG_GETARG_JSONB_P(0)));
}

PG_FUNCTION_INFO_V1(dtree_to_jsonb);
Datum dtree_to_jsonb(PG_FUNCTION_ARGS)
{
    Datum model = PG_GETARG_DATUM(0);
    size_t bytes = toast_raw_datum_size(model) - offsetof(DtModelDatum, packed);

    if (bytes > MAX_BYTES_FOR_JSONB)
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("dtree model is too large to cast to jsonb"),
                errdetail("It takes %zu bytes, and the limit is %zu MB.", bytes,
                          MAX_BYTES_FOR_JSONB >> 20),
                errhint("Cast it to text, which gives the same JSON."));
    PG_RETURN_JSONB_P(dt_jsonb_from_text(dt_model_to_json(dt_model_from_datum(model))));
}
