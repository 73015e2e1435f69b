/* A hash table of 64-bit masks, so that serial numbers in any order take a few bits each. */
#include "postgres.h"

#include "miscadmin.h"

#include "engine/support/hash.h"
#include "pg/rows/distinct.h"

#define FIRST_CAPACITY 8

/* Bit i of `members` is the integer 64 x key + i. A group without members is a free slot. */
typedef struct DtIntegerGroup {
    uint64 key;
    uint64 members;
} Group;

static Group *find_group(const DtDistinct *distinct, uint64 key)
{
    size_t mask = distinct->capacity - 1;
    size_t slot = dt_hash_mix(key) & mask;

    while (distinct->groups[slot].members != 0 && distinct->groups[slot].key != key)
        slot = (slot + 1) & mask;
    return &distinct->groups[slot];
}

static void grow(const DtHost *host, DtDistinct *distinct)
{
    DtDistinct old = *distinct;

    distinct->capacity = Max(2 * old.capacity, FIRST_CAPACITY);
    distinct->groups = DT_NEW_ZEROED(host, Group, distinct->capacity);
    for (size_t slot = 0; slot < old.capacity; slot++) {
        CHECK_FOR_INTERRUPTS();
        if (old.groups[slot].members != 0)
            *find_group(distinct, old.groups[slot].key) = old.groups[slot];
    }
    dt_release(host, old.groups);
}

void dt_distinct_stop(const DtHost *host, DtDistinct *distinct)
{
    dt_release(host, distinct->groups);
    *distinct = (DtDistinct){.repeats = distinct->repeats, .is_stopped = true};
}

void dt_distinct_add(const DtHost *host, DtDistinct *distinct, int64 value)
{
    if (distinct->is_stopped)
        return;
    if (4 * distinct->count >= 3 * distinct->capacity)
        grow(host, distinct);

    uint64 key = (uint64)value / 64;
    uint64 member = UINT64CONST(1) << (uint64)value % 64;
    Group *group = find_group(distinct, key);

    distinct->repeats += (group->members & member) != 0;
    distinct->count += group->members == 0;
    *group = (Group){key, group->members | member};
}
