/* A binding says which column holds each feature. It depends only on column names and types. */
#pragma once

#include "pg/names.h"
#include "pg/score/model_cache.h"
#include "pg/values.h"

typedef enum DtShapeKind {
    DT_SHAPE_COLUMNS,  /* by name */
    DT_SHAPE_ELEMENTS, /* by position, each in a column of its own */
    DT_SHAPE_ARRAY,    /* by position in column 0; column 1, if there is one, is the target */
    DT_SHAPE_JSON      /* by key; the columns have no types */
} DtShapeKind;

typedef struct DtShape {
    DtShapeKind kind;
    DtNames columns;
    const Oid *types;
} DtShape;

/* Where the value of a variable is. The variables are a model's features and then its targets. */
typedef struct DtSlot {
    int32 source;  /* index into DtRow.cells; for an element, into DtRow.arrays */
    int32 element; /* from 1; else 0 */
    DtStorage storage;
    DtValueType type;   /* a class is a category, whatever the target's type */
    bool may_be_padded; /* a JSON string, which may come from a char(n) */
    Oid enum_type;      /* an enum whose labels have yet to be checked against the model's */
} DtSlot;

typedef struct DtArrayColumn {
    int column;
    int length; /* as trained */
    DtStorage storage;
    const char *name; /* in the server's encoding */
} DtArrayColumn;

typedef struct DtCheckedColumn {
    int column;
    int32 variable;
} DtCheckedColumn;

typedef struct DtBinding {
    const DtCachedModel *cached;
    DtSlot *slots;
    DtArrayColumn *arrays;
    int array_count;

    /* In JSON, the values to convert. Otherwise columns of the wrong type, which must be NULL. */
    DtCheckedColumn *checked;
    int checked_count;

    Datum *leaf_answers; /* caches each leaf's dtree_probabilities; NULL until first used */
} DtBinding;

/* Allocates in the current context. Fails when a needed column is absent. */
DtBinding *dt_bind(const DtCachedModel *cached, const DtShape *shape, bool with_targets);

static inline const DtVariable *dt_variable(const DtModel *model, int32 variable)
{
    uint32 index = variable;

    return index < model->feature_count ? &model->features[index]
                                        : &model->targets[index - model->feature_count];
}

/* A JSON value, in the storage of its variable's slot. Fails on a value of another kind. */
NullableDatum dt_json_cell(const DtBinding *binding, int32 variable, const JsonbValue *value);

/* The elements of a JSON array, or NULL for a JSON null. */
const double *dt_json_elements(const DtArrayColumn *array, const JsonbValue *value);

/* `given` describes the value, as in "of type text". */
_Noreturn void dt_refuse_value(const DtBinding *binding, int32 variable, const char *given);

_Noreturn void dt_refuse_length(const char *name, int length, int trained_length);
