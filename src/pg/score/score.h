/* The scoring functions, as the planner support function in rewrite.c knows them. */
#pragma once

/* One for each scoring function. Plans that are sent to other servers hold these numbers. */
typedef enum DtScoreKind {
    DT_SCORE_LABEL,
    DT_SCORE_PROBABILITY,
    DT_SCORE_PROBABILITY_OF,
    DT_SCORE_PROBABILITIES,
    DT_SCORE_PREDICTION,
    DT_SCORE_CENTROID,
    DT_SCORE_LEAF,
    DT_QUESTION_COUNT
} DtScoreKind;

typedef struct DtScoringFunction {
    const char *name;
    int argument_count;
    Oid result_type;
} DtScoringFunction;

extern const DtScoringFunction dt_scoring_functions[DT_QUESTION_COUNT];

/* The arguments of dtree_score_columns. */
enum {
    DT_COLUMNS_MODEL,
    DT_COLUMNS_RESULT, /* a NULL that gives the result its type */
    DT_COLUMNS_QUESTION,
    DT_COLUMNS_LABEL,
    DT_COLUMNS_NAMES, /* NULL for the elements of an array */
    DT_COLUMNS_FIRST
};

/* A float8[] of one dimension. */
Datum dt_float8_array(const double *values, uint32 count);
