/* Dividing sixteen entries of a sorted list at a time. */
#include "engine/kernels/avx512/avx512.h"

#ifdef __x86_64__

/*
 * Appends the members among 16 entries to a list. If a new value starts at an entry that is no
 * member, the next member must start one. Adding that entry's bit to the mask of the non-members
 * finds it: the carry runs through them, and stops at the member or goes on to the next call.
 */
DT_AVX512 static DT_INLINE DtEntry *append_members(DtEntry *list, __m512i entries, uint32_t members,
                                                   uint32_t new_values, uint32_t *carry)
{
    uint32_t others = members ^ 0xffff;
    uint32_t passed_on = others + (new_values & others) + *carry;
    uint32_t count = (uint32_t)__builtin_popcount(members);

    *carry = passed_on >> ENTRIES;
    entries = _mm512_mask_or_epi32(entries, (__mmask16)passed_on, entries,
                                   _mm512_set1_epi32(DT_ENTRY_NEW_VALUE));
    _mm512_mask_storeu_epi32(list, (__mmask16)_bzhi_u32(0xffff, count),
                             _mm512_maskz_compress_epi32((__mmask16)members, entries));
    return list + count;
}

DT_AVX512 void dt_avx512_pack_sides(DtRowSides *sides)
{
    for (uint32_t row = 0; row < sides->row_count && sides->row_count <= DT_PACKED_SIDES;
         row += ENTRIES)
        sides->packed[row / ENTRIES] = _mm256_test_epi16_mask(
            _mm256_loadu_si256((const void *)(sides->by_row + row)), _mm256_set1_epi16(1));
}

/* Each side is in its lane's lowest bit. */
DT_AVX512 static DT_INLINE __m512i sides_of(const DtRowSides *sides, __m512i entries)
{
    __m512i rows = _mm512_srli_epi32(entries, DT_ENTRY_ROW_SHIFT);

    if (sides->row_count > DT_PACKED_SIDES)
        return _mm512_i32gather_epi32(rows, sides->by_row, sizeof(uint16_t));

    const __m512i *packed = (const void *)sides->packed;
    __m512i words = _mm512_srli_epi32(rows, 5);
    __m512i low = _mm512_permutex2var_epi32(_mm512_loadu_si512(packed), words,
                                            _mm512_loadu_si512(packed + 1));
    __m512i high = _mm512_permutex2var_epi32(_mm512_loadu_si512(packed + 2), words,
                                             _mm512_loadu_si512(packed + 3));

    return _mm512_rorv_epi32(
        _mm512_mask_blend_epi32(_mm512_test_epi32_mask(words, _mm512_set1_epi32(32)), low, high),
        rows);
}

DT_AVX512 uint32_t dt_avx512_divide_list(const DtEntry *list, uint32_t count,
                                         const DtRowSides *sides, DtEntry *left, DtEntry *right)
{
    const DtEntry *left_start = left;
    __m512i one = _mm512_set1_epi32(1);
    uint32_t left_carry = 0;
    uint32_t right_carry = 0;

    for (uint32_t i = 0; i < count; i += ENTRIES) {
        __mmask16 live = (__mmask16)first_lanes(count - i);
        __m512i some = _mm512_maskz_loadu_epi32(live, list + i);
        uint32_t go_right = _mm512_mask_test_epi32_mask(live, sides_of(sides, some), one);
        uint32_t new_values = _mm512_test_epi32_mask(some, _mm512_set1_epi32(DT_ENTRY_NEW_VALUE));

        left = append_members(left, some, live ^ go_right, new_values, &left_carry);
        right = append_members(right, some, go_right, new_values, &right_carry);
    }
    return (uint32_t)(left - left_start);
}

#endif
