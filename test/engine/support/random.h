/* Seeded random numbers (SplitMix64). A case has one stream, which its seed starts. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

void random_start(uint64_t seed);

/* In [0, 1). */
double random_uniform(void);
double random_normal(void);

/* Both ends included. */
int random_between(int low, int high);
bool random_chance(double probability);

/* The numbers below `count` in random order, in scratch memory. */
int *random_order(int count);
