/*
 * A radix sort on a short key that grows with the value, followed by the same on each run of
 * equal keys. The key is the value's place between the least and the greatest, which tells nearly
 * all values apart at once. For skewed runs it is the value's leading bits, which always ends.
 */
#include "engine/support/sort.h"

#include <math.h>

#include "engine/support/tuning.h"

#define INSERTION_SORT_COUNT 12
#define MAX_DIGIT_BITS 11
#define PROPORTIONAL_ROUNDS 2
#define KEY_SHIFT 32

typedef struct Sorter {
    const DtHost *host;
    const double *values;
    DtEntry *entries;
    uint64_t *items; /* a key above an entry */
    uint64_t *spare_items;
    uint32_t low_starts[1 << MAX_DIGIT_BITS];
    uint32_t high_starts[1 << MAX_DIGIT_BITS];
} Sorter;

static void insertion_sort(const double *values, DtEntry *entries, uint32_t count)
{
    double sorted[INSERTION_SORT_COUNT];

    for (uint32_t i = 0; i < count; i++) {
        DtEntry entry = entries[i] & ~DT_ENTRY_NEW_VALUE;
        double value = values[dt_entry_row(entry)];
        uint32_t place = i;

        for (; place > 0 && sorted[place - 1] > value; place--) {
            sorted[place] = sorted[place - 1];
            entries[place] = entries[place - 1];
        }
        sorted[place] = value;
        entries[place] = entry;
    }
    for (uint32_t i = 0; i < count; i++)
        entries[i] |= i == 0 || sorted[i] != sorted[i - 1];
}

/* Returns false if the values are all equal. */
static bool make_keys(Sorter *sorter, uint32_t start, uint32_t count, int key_bits, int round)
{
    const double *values = sorter->values;
    const DtEntry *entries = sorter->entries + start;
    uint64_t *items = sorter->items + start;
    double low = INFINITY;
    double high = -INFINITY;

    for (uint32_t i = 0; i < count; i++) {
        low = DT_MIN(low, values[dt_entry_row(entries[i])]);
        high = DT_MAX(high, values[dt_entry_row(entries[i])]);
        dt_check_cancel_at(sorter->host, i);
    }
    if (low == high)
        return false;

    double scale = (double)((1U << key_bits) - 1) / (high - low);

    if (round < PROPORTIONAL_ROUNDS && scale > 0 && isfinite(scale)) {
        for (uint32_t i = 0; i < count; i++) {
            uint64_t key = (uint32_t)((values[dt_entry_row(entries[i])] - low) * scale);

            items[i] = key << KEY_SHIFT | (entries[i] & ~DT_ENTRY_NEW_VALUE);
            dt_check_cancel_at(sorter->host, i);
        }
        return true;
    }

    uint64_t base = dt_sort_key(low);
    int shift = DT_MAX(64 - __builtin_clzll(dt_sort_key(high) - base) - key_bits, 0);

    for (uint32_t i = 0; i < count; i++) {
        uint64_t key = (dt_sort_key(values[dt_entry_row(entries[i])]) - base) >> shift;

        items[i] = key << KEY_SHIFT | (entries[i] & ~DT_ENTRY_NEW_VALUE);
        dt_check_cancel_at(sorter->host, i);
    }
    return true;
}

static void distribute(const DtHost *host, const uint64_t *from, uint64_t *to, uint32_t count,
                       uint32_t *starts, int shift, uint32_t mask)
{
    for (uint32_t first = 0; first < count; first += DT_CANCEL_STRIDE) {
        uint32_t end = DT_MIN(first + DT_CANCEL_STRIDE, count);

        for (uint32_t i = first; i < end; i++)
            to[starts[from[i] >> shift & mask]++] = from[i];
        dt_check_cancel(host);
    }
}

static void sort_by_key(Sorter *sorter, uint32_t start, uint32_t count, int digit_bits)
{
    uint64_t *items = sorter->items + start;
    uint64_t *spare = sorter->spare_items + start;
    uint32_t *low_starts = sorter->low_starts;
    uint32_t *high_starts = sorter->high_starts;
    uint32_t mask = (1U << digit_bits) - 1;
    uint32_t low_total = 0;
    uint32_t high_total = 0;

    memset(low_starts, 0, sizeof(uint32_t) << digit_bits);
    memset(high_starts, 0, sizeof(uint32_t) << digit_bits);
    for (uint32_t i = 0; i < count; i++) {
        low_starts[items[i] >> KEY_SHIFT & mask]++;
        high_starts[items[i] >> (KEY_SHIFT + digit_bits)]++;
    }
    for (uint32_t digit = 0; digit <= mask; digit++) {
        low_total += low_starts[digit];
        low_starts[digit] = low_total - low_starts[digit];
        high_total += high_starts[digit];
        high_starts[digit] = high_total - high_starts[digit];
    }
    distribute(sorter->host, items, spare, count, low_starts, KEY_SHIFT, mask);
    distribute(sorter->host, spare, items, count, high_starts, KEY_SHIFT + digit_bits, mask);
}

static void sort_run(Sorter *sorter, uint32_t start, uint32_t count, int round)
{
    DtEntry *entries = sorter->entries;
    const uint64_t *items = sorter->items;

    if (count <= INSERTION_SORT_COUNT) {
        insertion_sort(sorter->values, entries + start, count);
        return;
    }

    int digit_bits = DT_MIN((32 - __builtin_clz(count)) / 2 + 3, MAX_DIGIT_BITS);

    if (!make_keys(sorter, start, count, 2 * digit_bits, round)) {
        entries[start] |= DT_ENTRY_NEW_VALUE;
        return;
    }
    sort_by_key(sorter, start, count, digit_bits);

    for (uint32_t first = start, end = start + count; first < end;) {
        uint32_t next = first + 1;

        entries[first] = (DtEntry)items[first] | DT_ENTRY_NEW_VALUE;
        for (; next < end && items[next] >> KEY_SHIFT == items[first] >> KEY_SHIFT; next++)
            entries[next] = (DtEntry)items[next];
        if (next - first > 1)
            sort_run(sorter, first, next - first, round + 1);
        if (next / DT_CANCEL_STRIDE != first / DT_CANCEL_STRIDE)
            dt_check_cancel(sorter->host);
        first = next;
    }
}

void dt_sort(const DtHost *host, DtScratch *scratch, const double *values, uint32_t count,
             DtEntry *entries)
{
    Sorter sorter;
    uint32_t observed = 0;
    uint32_t missing_start = count;

    for (uint32_t i = 0; i < count; i++) {
        if (isnan(values[i]))
            entries[--missing_start] = i << DT_ENTRY_ROW_SHIFT | DT_ENTRY_MISSING;
        else
            entries[observed++] = i << DT_ENTRY_ROW_SHIFT;
        dt_check_cancel_at(host, i);
    }

    sorter.host = host;
    sorter.values = values;
    sorter.entries = entries;
    sorter.items = DT_SCRATCH(host, scratch, uint64_t, 2 * (size_t)observed);
    sorter.spare_items = sorter.items + observed;
    sort_run(&sorter, 0, observed, 0);
}
