/*
 * The sums of a set of rows, which are all that a criterion needs to know of them.
 *
 * They are an array of integers: one for each output (a target or a class), and then whichever of
 * the rows, the weight and the squares cannot be derived from those.
 *
 *   targets            the amount of each, rows, weight, squares
 *   weighted classes   the weight of each, rows
 *   classes            the rows of each
 */
#pragma once

#include "engine/data/data.h"

typedef enum DtSumsKind {
    DT_SUMS_OF_TARGETS,
    DT_SUMS_OF_CLASSES,
    DT_SUMS_OF_SIDES /* for surrogates: the two classes are the sides of the chosen split */
} DtSumsKind;

/* Passed by value, so that the compiler can specialise an inline function for a constant layout. */
typedef struct DtSumsLayout {
    DtSumsKind kind;
    int32_t outputs;
    bool weighted;
} DtSumsLayout;

/* Calls function(layout, ...), with a constant for each common layout. */
#define DT_FOR_LAYOUT(layout, function, ...)                                                       \
    (dt_layout_is(layout, DT_SUMS_OF_CLASSES, 2, false)                                            \
         ? function((DtSumsLayout){DT_SUMS_OF_CLASSES, 2, false}, __VA_ARGS__)                     \
     : dt_layout_is(layout, DT_SUMS_OF_TARGETS, 1, false)                                          \
         ? function((DtSumsLayout){DT_SUMS_OF_TARGETS, 1, false}, __VA_ARGS__)                     \
     : (layout).outputs > 2 && dt_layout_is(layout, DT_SUMS_OF_CLASSES, (layout).outputs, false)   \
         ? function((DtSumsLayout){DT_SUMS_OF_CLASSES, (layout).outputs, false}, __VA_ARGS__)      \
     : dt_layout_is(layout, DT_SUMS_OF_CLASSES, 2, true)                                           \
         ? function((DtSumsLayout){DT_SUMS_OF_CLASSES, 2, true}, __VA_ARGS__)                      \
     : dt_layout_is(layout, DT_SUMS_OF_TARGETS, 1, true)                                           \
         ? function((DtSumsLayout){DT_SUMS_OF_TARGETS, 1, true}, __VA_ARGS__)                      \
     : dt_layout_is(layout, DT_SUMS_OF_SIDES, 2, false)                                            \
         ? function((DtSumsLayout){DT_SUMS_OF_SIDES, 2, false}, __VA_ARGS__)                       \
         : function(layout, __VA_ARGS__))

static inline bool dt_layout_is(DtSumsLayout layout, DtSumsKind kind, int32_t outputs,
                                bool weighted)
{
    return layout.kind == kind && layout.outputs == outputs && layout.weighted == weighted;
}

static DT_INLINE size_t dt_sums_width(DtSumsLayout layout)
{
    return (size_t)layout.outputs + (layout.kind == DT_SUMS_OF_TARGETS ? 3 : layout.weighted);
}

/* Room for the sums of any node of these data. */
static inline size_t dt_max_sums_width(const DtData *data)
{
    return (size_t)data->class_count + (size_t)data->target_count + 3;
}

static DT_INLINE int64_t dt_sums_weight(DtSumsLayout layout, const int64_t *sums)
{
    int64_t weight = 0;

    if (layout.kind == DT_SUMS_OF_TARGETS)
        return sums[layout.outputs + 1];
    for (int32_t output = 0; output < layout.outputs; output++)
        weight += sums[output];
    return weight;
}

static DT_INLINE int64_t dt_sums_rows(DtSumsLayout layout, const int64_t *sums)
{
    if (layout.kind == DT_SUMS_OF_TARGETS || layout.weighted)
        return sums[layout.outputs];
    return dt_sums_weight(layout, sums);
}

/* Adds one row of a class. */
static DT_INLINE void dt_sums_add_class(DtSumsLayout layout, int64_t *sums, size_t output,
                                        int64_t weight)
{
    sums[output] += weight;
    if (layout.weighted)
        sums[layout.outputs]++;
}

static DT_INLINE void dt_sums_add(size_t width, int64_t *restrict sums,
                                  const int64_t *restrict more)
{
    for (size_t i = 0; i < width; i++)
        sums[i] += more[i];
}

static DT_INLINE void dt_sums_subtract(size_t width, int64_t *restrict sums,
                                       const int64_t *restrict part)
{
    for (size_t i = 0; i < width; i++)
        sums[i] -= part[i];
}
