/* Scattering bits, the same on every platform and in every release, since folds depend on it. */
#pragma once

#include <stdint.h>

#define DT_HASH_STEP UINT64_C(0x9e3779b97f4a7c15)

/* One step of SplitMix64 (Steele, Lea and Flood 2014). */
static inline uint64_t dt_hash_mix(uint64_t bits)
{
    bits += DT_HASH_STEP;
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}
