/* Class probabilities and their loss, as training, validation and scoring all compute them. */
#pragma once

#include "engine/support/host.h"

/* A class's share of a node's weight. Rounding must not take it past 1. */
static inline double dt_probability(double class_weight, double node_weight)
{
    return DT_MIN(class_weight / node_weight, 1);
}

/*
 * The Brier loss of a row whose class has this probability p in a node with this Gini index. It is
 * (1 - p)^2 plus the other classes' squared probabilities, which comes to 2 (1 - p) - Gini.
 */
static inline double dt_brier_loss(double probability, double gini)
{
    double loss = 2 * (1 - probability) - gini;

    return DT_MAX(loss, 0);
}
