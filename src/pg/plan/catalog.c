#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/relation.h"
#include "access/sysattr.h"
#include "access/table.h"
#include "catalog/pg_constraint.h"
#include "catalog/pg_index.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_namespace.h"
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "rewrite/rewriteHandler.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "pg/plan/catalog.h"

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

/*
 * On a Citus worker the rows come from shards, which lack their table's defaults and identities.
 * A shard is in its table's schema, and its name ends in its number: orders_102008.
 * Returns InvalidOid for a relation that is no shard.
 */
static Oid table_of_shard(Oid relation)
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

/* On its workers, Citus has a function of its own stand in for nextval. */
static bool is_nextval(Oid function)
{
    return function == F_NEXTVAL || (get_func_namespace(function) == PG_CATALOG_NAMESPACE &&
                                     strcmp(get_func_name(function), "worker_nextval") == 0);
}

/* Looks at the default, since partitions and copies of a table do not own its sequence. */
static bool is_serial(Relation table, const FormData_pg_attribute *attribute)
{
    if (!attribute->atthasdef)
        return false;

    Node *value = strip_implicit_coercions(build_column_default(table, attribute->attnum));

    return value != NULL && IsA(value, FuncExpr) && is_nextval(((FuncExpr *)value)->funcid);
}

/* `source` is the table itself, or the one that it is a shard of. */
static void find_numbered_columns(Oid table, Oid source, DtKeyMark *marks)
{
    Relation relation = relation_open(source, AccessShareLock);
    TupleDesc row = RelationGetDescr(relation);

    for (int i = 0; i < row->natts; i++) {
        const FormData_pg_attribute *attribute = TupleDescAttr(row, i);
        const char *reason = attribute->attidentity != '\0'   ? "identity column"
                             : is_serial(relation, attribute) ? "serial column"
                                                              : NULL;
        int number = reason != NULL ? get_attnum(table, NameStr(attribute->attname)) : 0;

        if (number > 0)
            marks[number - 1].reason = reason;
    }
    relation_close(relation, AccessShareLock);
}

static void mark_if_unique(Oid index, DtKeyMark *marks)
{
    HeapTuple tuple = SearchSysCache1(INDEXRELID, ObjectIdGetDatum(index));

    if (!HeapTupleIsValid(tuple))
        return;

    const FormData_pg_index *form = (Form_pg_index)GETSTRUCT(tuple);

    if (form->indisunique && form->indisvalid && form->indnkeyatts == 1 &&
        form->indkey.values[0] > 0 && heap_attisnull(tuple, Anum_pg_index_indpred, NULL))
        marks[form->indkey.values[0] - 1].is_unique = true;
    ReleaseSysCache(tuple);
}

/* Unlike partitions, inheritance children are not bound by their parent's indexes. */
static bool has_inheritance_children(Relation table)
{
    return table->rd_rel->relkind == RELKIND_RELATION &&
           find_inheritance_children(RelationGetRelid(table), NoLock) != NIL;
}

DtKeyMark *dt_find_key_columns(Oid table, int column_count)
{
    Relation relation = relation_open(table, AccessShareLock);

    /* The table may have gained columns since the caller saw its row. */
    DtKeyMark *marks =
        palloc0(Max(column_count, RelationGetNumberOfAttributes(relation)) * sizeof(DtKeyMark));
    Oid distributed = table_of_shard(table);
    List *indexes = has_inheritance_children(relation) ? NIL : RelationGetIndexList(relation);
    ListCell *index;
    Oid constraint;
    int key;

    find_numbered_columns(table, OidIsValid(distributed) ? distributed : table, marks);
    foreach (index, indexes)
        mark_if_unique(lfirst_oid(index), marks);
    if (bms_get_singleton_member(get_primary_key_attnos(table, true, &constraint), &key))
        marks[key + FirstLowInvalidHeapAttributeNumber - 1].reason = "primary key";
    relation_close(relation, AccessShareLock);
    return marks;
}

const char *dt_type_name(Oid type)
{
    Oid element = get_element_type(type);
    HeapTuple tuple =
        SearchSysCache1(TYPEOID, ObjectIdGetDatum(OidIsValid(element) ? element : type));

    if (!HeapTupleIsValid(tuple))
        elog(ERROR, "cache lookup failed for type %u", type);

    const char *name = psprintf("%s%s", NameStr(((Form_pg_type)GETSTRUCT(tuple))->typname),
                                OidIsValid(element) ? "[]" : "");

    ReleaseSysCache(tuple);
    return name;
}
