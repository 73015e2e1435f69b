/*
 * The dtree_train aggregates. A row reaches the engine in five steps:
 *
 * 1. The first row's type and the options give a plan: what each column is for (plan/plan.c).
 * 2. The planned columns are taken out of each tuple (rows/unpack.c).
 * 3. Its target, weight and fold are read (rows/outcome.c), then its features (rows/features.c).
 *    All become doubles, a text by its number among the levels, and join a matrix (rows/rows.c).
 * 4. The final function sorts the levels, leaves out identifiers (train/schema.c) and fills in the
 *    defaults that depend on the rows (train/resolve.c).
 * 5. The engine trains on the matrices, and the model is packed as a dtree (train/fit.c).
 *
 * Argument 0 of a transition function is the state, 1 the row or array, 2 the target, 3 the
 * options.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "nodes/execnodes.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "pg/pg_host.h"
#include "pg/progress.h"
#include "pg/train/fit.h"

/* The arguments besides the data, which must be the same in all rows of a group. */
typedef struct Constants {
    NullableDatum target; /* NULL in the array form */
    NullableDatum options;
} Constants;

/* A plan, with the arguments and the row type that it was made for. */
typedef struct Setup {
    Constants constants;
    TupleDesc row_type;
    uint64 checked_type; /* the type cache's identifier of the last type found to match */
    DtPlan *plan;
    DtUnpacker *unpacker;
    DtUnpacked row;
} Setup;

/* One call in a query, shared by its groups. */
typedef struct Call {
    Setup *first_setup;
    bool constants_may_vary;
    int64 rows_read;
    int64 hashed_groups; /* that hold training memory */
} Call;

typedef struct OneGroup {
    Call *call;
    Setup *setup; /* NULL before the first row that is not NULL, as is `rows` */
    DtRows *rows;
    MemoryContext context;
    int64 null_rows; /* the NULL rows that came before `rows` was made */
    MemoryContextCallback on_end;
} OneGroup;

static Constants constants_of(FunctionCallInfo fcinfo, bool takes_rows)
{
    const NullableDatum none = {.isnull = true};

    return (Constants){takes_rows ? fcinfo->args[2] : none,
                       PG_NARGS() > 3 ? fcinfo->args[3] : none};
}

static bool same_argument(NullableDatum a, NullableDatum b)
{
    if (a.isnull || b.isnull)
        return a.isnull == b.isnull;
    return datum_image_eq(a.value, b.value, false, -1);
}

static NullableDatum copy_argument(NullableDatum argument)
{
    if (!argument.isnull)
        argument.value = PointerGetDatum(PG_DETOAST_DATUM_COPY(argument.value));
    return argument;
}

/* A window function's arguments cannot be seen from here, so they are always compared. */
static bool constants_may_vary(FunctionCallInfo fcinfo, bool takes_rows)
{
    Aggref *aggregate = AggGetAggref(fcinfo);

    for (int argument = takes_rows ? 2 : 3; argument < PG_NARGS(); argument++) {
        if (aggregate == NULL ||
            !IsA(list_nth_node(TargetEntry, aggregate->args, argument - 1)->expr, Const))
            return true;
    }
    return false;
}

static OneGroup *new_group(FunctionCallInfo fcinfo, bool takes_rows)
{
    FmgrInfo *function = fcinfo->flinfo;
    MemoryContext context = dt_aggregate_memory(fcinfo);

    if (function->fn_extra == NULL) {
        Call *call = MemoryContextAllocZero(function->fn_mcxt, sizeof(Call));

        call->constants_may_vary = constants_may_vary(fcinfo, takes_rows);
        function->fn_extra = call;
    }

    OneGroup *group = MemoryContextAllocZero(context, sizeof(OneGroup));

    group->call = function->fn_extra;
    group->context = context;
    dt_progress_reading(InvalidOid, group->call->rows_read);
    return group;
}

static OneGroup *group_for_row(FunctionCallInfo fcinfo, bool takes_rows)
{
    OneGroup *group =
        PG_ARGISNULL(0) ? new_group(fcinfo, takes_rows) : (OneGroup *)PG_GETARG_POINTER(0);

    if (++group->call->rows_read % DT_PROGRESS_ROWS == 0)
        dt_progress_reading(InvalidOid, group->call->rows_read);
    return group;
}

static bool is_of_type(HeapTupleHeader tuple, TupleDesc type)
{
    return HeapTupleHeaderGetTypeId(tuple) == type->tdtypeid &&
           HeapTupleHeaderGetTypMod(tuple) == type->tdtypmod;
}

static TupleDesc type_of(HeapTupleHeader tuple)
{
    return lookup_rowtype_tupdesc_copy(HeapTupleHeaderGetTypeId(tuple),
                                       HeapTupleHeaderGetTypMod(tuple));
}

static void plan_for_rows(Setup *setup, FunctionCallInfo fcinfo, HeapTupleHeader tuple)
{
    TupleDesc type = type_of(tuple);
    const DtPlanColumn **columns = palloc0(type->natts * sizeof(DtPlanColumn *));
    DtPlan *plan =
        dt_plan_for_row(type, get_typ_typrelid(type->tdtypeid), dt_plan_arguments(fcinfo, 2));

    for (int i = 0; i < plan->needed_count; i++)
        columns[plan->needed[i]->index] = plan->needed[i];
    setup->row_type = type;
    setup->plan = plan;
    setup->unpacker = dt_unpacker_new(type, columns);
}

/* `tuple` is NULL in the array form. */
static Setup *new_setup(FunctionCallInfo fcinfo, HeapTupleHeader tuple, MemoryContext context)
{
    MemoryContext caller = MemoryContextSwitchTo(context);
    Constants constants = constants_of(fcinfo, tuple != NULL);
    Setup *setup = palloc0(sizeof(Setup));

    setup->constants.target = copy_argument(constants.target);
    setup->constants.options = copy_argument(constants.options);
    if (tuple != NULL)
        plan_for_rows(setup, fcinfo, tuple);
    else
        setup->plan = dt_plan_for_array(get_fn_expr_argtype(fcinfo->flinfo, 2),
                                        constants.options.isnull ? NULL : PG_GETARG_JSONB_P(3));
    setup->row = dt_unpacked_new(setup->plan);
    MemoryContextSwitchTo(caller);
    return setup;
}

static bool groups_are_hashed(FunctionCallInfo fcinfo)
{
    if (!IsA(fcinfo->context, AggState))
        return false;

    AggStrategy strategy = ((AggState *)fcinfo->context)->aggstrategy;

    return strategy == AGG_HASHED || strategy == AGG_MIXED;
}

static void uncount_hashed_group(void *call)
{
    if (--((Call *)call)->hashed_groups > 0)
        dt_other_hashed_groups--;
}

/* The group's context lies within the call's, and so ends first. */
static void count_hashed_group(OneGroup *group)
{
    if (group->call->hashed_groups++ > 0)
        dt_other_hashed_groups++;
    group->on_end = (MemoryContextCallback){.func = uncount_hashed_group, .arg = group->call};
    MemoryContextRegisterResetCallback(group->context, &group->on_end);
}

/* Only the first plan is kept for other groups, so that a query's plans cannot pile up. */
static void start_group(OneGroup *group, FunctionCallInfo fcinfo, HeapTupleHeader tuple)
{
    Constants constants = constants_of(fcinfo, tuple != NULL);
    Setup *setup = group->call->first_setup;

    if (setup == NULL)
        setup = group->call->first_setup = new_setup(fcinfo, tuple, fcinfo->flinfo->fn_mcxt);
    else if (!same_argument(constants.target, setup->constants.target) ||
             !same_argument(constants.options, setup->constants.options) ||
             (tuple != NULL && !is_of_type(tuple, setup->row_type)))
        setup = new_setup(fcinfo, tuple, group->context);
    if (groups_are_hashed(fcinfo))
        count_hashed_group(group);
    group->setup = setup;
    group->rows = dt_rows_new(group->context, setup->plan);
    group->rows->outcome.rows_skipped = group->null_rows;
}

static void check_constants(const Setup *setup, Constants constants)
{
    if (!same_argument(constants.target, setup->constants.target))
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("the target must be the same for all rows of a group"),
                errhint(DT_TARGET_NAME_HINT));
    if (!same_argument(constants.options, setup->constants.options))
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("the options must be the same for all rows of a group"),
                errhint("To train a model for each set of options, add them to GROUP BY."));
}

/*
 * One column can hold records of different types, which is accepted if their columns agree. A type
 * may also be altered between two rows, which gives it a new identifier.
 */
static void check_row_type(Setup *setup, HeapTupleHeader tuple)
{
    uint64 identifier = assign_record_type_identifier(HeapTupleHeaderGetTypeId(tuple),
                                                      HeapTupleHeaderGetTypMod(tuple));

    if (identifier == setup->checked_type)
        return;

    TupleDesc expected = setup->row_type;
    TupleDesc type = type_of(tuple);
    bool same = type->natts == expected->natts;

    for (int i = 0; same && i < type->natts; i++) {
        const FormData_pg_attribute *a = TupleDescAttr(type, i);
        const FormData_pg_attribute *b = TupleDescAttr(expected, i);

        same = a->atttypid == b->atttypid && a->attlen == b->attlen && a->attalign == b->attalign &&
               strcmp(NameStr(a->attname), NameStr(b->attname)) == 0;
    }
    if (!same)
        ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                errmsg("all rows of a group must have the same columns"));
    setup->checked_type = identifier;
}

static Setup *setup_for_row(OneGroup *group, FunctionCallInfo fcinfo, HeapTupleHeader tuple)
{
    if (group->setup == NULL)
        start_group(group, fcinfo, tuple);
    else if (group->call->constants_may_vary)
        check_constants(group->setup, constants_of(fcinfo, tuple != NULL));
    return group->setup;
}

PG_FUNCTION_INFO_V1(dtree_train_add_row);
Datum dtree_train_add_row(PG_FUNCTION_ARGS)
{
    OneGroup *group = group_for_row(fcinfo, true);

    /* A NULL row, as an outer join gives, counts as a row without a target. */
    if (PG_ARGISNULL(1)) {
        if (group->rows != NULL)
            group->rows->outcome.rows_skipped++;
        else
            group->null_rows++;
        PG_RETURN_POINTER(group);
    }

    HeapTupleHeader header = PG_GETARG_HEAPTUPLEHEADER(1);
    HeapTupleData tuple = {.t_len = HeapTupleHeaderGetDatumLength(header), .t_data = header};
    Setup *setup = setup_for_row(group, fcinfo, header);

    check_row_type(setup, header);
#ifdef VersionedDatumOffsetNumber
    /* Some servers mark a row with its type's version. Check it, as heap_deform_tuple would. */
    if (HeapTupleHeaderIsVersionedDatum(header))
        heap_datum_check(header, setup->row_type);
#endif
    dt_unpack_tuple(setup->unpacker, &tuple, &setup->row);
    (void)dt_rows_add(group->rows, &setup->row);
    PG_RETURN_POINTER(group);
}

PG_FUNCTION_INFO_V1(dtree_train_add_array);
Datum dtree_train_add_array(PG_FUNCTION_ARGS)
{
    OneGroup *group = group_for_row(fcinfo, false);
    Setup *setup = setup_for_row(group, fcinfo, NULL);

    for (int i = 0; i < setup->plan->column_count; i++)
        dt_unpack_datum(&setup->plan->columns[i], PG_GETARG_DATUM(1 + i), PG_ARGISNULL(1 + i),
                        &setup->row);
    (void)dt_rows_add(group->rows, &setup->row);
    PG_RETURN_POINTER(group);
}

PG_FUNCTION_INFO_V1(dtree_train_final);
Datum dtree_train_final(PG_FUNCTION_ARGS)
{
    OneGroup *group = (OneGroup *)PG_GETARG_POINTER(0);

    if (group->rows == NULL) {
        dt_progress_end();
        PG_RETURN_NULL();
    }
    dt_progress_reading(InvalidOid, group->call->rows_read);
    return dt_fit_to_datum(group->rows, fcinfo);
}
