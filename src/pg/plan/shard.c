#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/pg_namespace.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "pg/plan/shard.h"

/* The first columns of pg_dist_shard, which anyone may read. */
#define TABLE_COLUMN 1
#define SHARD_ID_COLUMN 2

static Oid look_up_shard(Oid catalog_id, int64 shard)
{
    Oid index = get_relname_relid("pg_dist_shard_shardid_index", PG_CATALOG_NAMESPACE);
    Relation catalog = table_open(catalog_id, AccessShareLock);
    Oid table = InvalidOid;
    ScanKeyData key;
    bool is_null;

    ScanKeyInit(&key, SHARD_ID_COLUMN, BTEqualStrategyNumber, F_INT8EQ, Int64GetDatum(shard));

    SysScanDesc scan = systable_beginscan(catalog, index, OidIsValid(index), NULL, 1, &key);
    HeapTuple tuple = systable_getnext(scan);

    if (HeapTupleIsValid(tuple))
        table = DatumGetObjectId(
            heap_getattr(tuple, TABLE_COLUMN, RelationGetDescr(catalog), &is_null));
    systable_endscan(scan);
    table_close(catalog, AccessShareLock);
    return table;
}

/* A shard is in its table's schema, and its name ends in its number: orders_102008. */
Oid dt_table_of_shard(Oid relation)
{
    Oid catalog = get_relname_relid("pg_dist_shard", PG_CATALOG_NAMESPACE);
    const char *suffix = OidIsValid(catalog) ? strrchr(get_rel_name(relation), '_') : NULL;

    if (suffix == NULL)
        return InvalidOid;

    Oid table = look_up_shard(catalog, strtoll(suffix + 1, NULL, 10));

    return OidIsValid(table) && get_rel_namespace(table) == get_rel_namespace(relation)
               ? table
               : InvalidOid;
}
