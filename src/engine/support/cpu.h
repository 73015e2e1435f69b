/* How hot loops are specialised: for constant arguments, and for the CPU found at run time. */
#pragma once

#include <stdbool.h>

#define DT_CACHE_LINE_BYTES 64
#define DT_VALUES_PER_CACHE_LINE (DT_CACHE_LINE_BYTES / sizeof(double))

/* For a function that is written once and compiled anew for each caller's constants. */
#define DT_INLINE inline __attribute__((always_inline))

#ifdef __x86_64__
#define DT_HAVE_AVX512 1
#define DT_AVX512 __attribute__((target("avx512f,avx512dq,avx512bw,avx512vl,bmi2,popcnt")))

static inline bool dt_may_use_avx512(bool portable)
{
    return !portable && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
           __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl") &&
           __builtin_cpu_supports("bmi2");
}
#else
#define DT_AVX512

static inline bool dt_may_use_avx512(bool portable)
{
    return false;
}
#endif
