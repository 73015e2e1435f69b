/* The levels of a category, the classes of a target or the folds, in order of appearance. */
#pragma once

#include "pg/rows/dictionary.h"

/* Starts as all zeroes. */
typedef struct DtLevels {
    DtDictionary dictionary;
    bool has_words;     /* some level is neither a number nor a usual mark for a missing one */
    bool has_fractions; /* some level is a number with more than digits */
} DtLevels;

/* A value that is not yet a level. */
typedef struct DtNewLevel {
    DtLabelStatus status;
    DtLabel label;
    uint64 hash;
} DtNewLevel;

/* The value's level, or -1 after filling `unseen`. */
int32 dt_levels_find(const DtLevels *levels, DtStorage storage, Datum value, DtNewLevel *unseen);

/* The status must be DT_LABEL_OK. */
int32 dt_levels_add(const DtHost *host, DtLevels *levels, const DtNewLevel *unseen);

/* Whether over 12 levels are numbers, none with a leading zero, and few levels are words. */
bool dt_levels_are_mostly_numbers(const DtLevels *levels);

/* Refuses a value that is no label. `use` is "class", "level" or "fold". */
_Noreturn void dt_refuse_label(const char *column, const char *use, DtStorage storage, Datum value);
