/* The criterion of surrogate splits: the weight that a split sends the way the chosen one does. */
#pragma once

#include "engine/criterion/candidate.h"

/* The weight that agrees if the candidate's left goes left. */
static DT_INLINE int64_t dt_agreement(const DtCandidate *candidate)
{
    return candidate->left[DT_LEFT] + (candidate->total[DT_RIGHT] - candidate->left[DT_RIGHT]);
}

/* A surrogate may send its left side right instead. */
static DT_INLINE double dt_agreement_gain(const DtCandidate *candidate)
{
    int64_t agreement = dt_agreement(candidate);

    return (double)DT_MAX(agreement, candidate->total_weight - agreement);
}
