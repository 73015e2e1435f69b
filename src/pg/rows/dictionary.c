#include "postgres.h"

#include "pg/rows/dictionary.h"

#define FIRST_CAPACITY 8

typedef struct SortEntry {
    const char *text;
    uint64 hash;
    uint32 number;
} SortEntry;

static void insert_slot(DtDictionary *dictionary, uint32 number)
{
    uint32 mask = DT_SLOTS_PER_TEXT * dictionary->capacity - 1;
    uint32 slot = dictionary->hashes[number] & mask;

    while (dictionary->slots[slot] != 0)
        slot = (slot + 1) & mask;
    dictionary->slots[slot] = number + 1;
}

static void grow(const DtHost *host, DtDictionary *dictionary)
{
    uint32 capacity = Max(2 * dictionary->capacity, FIRST_CAPACITY);
    size_t hash_room = dictionary->capacity;
    size_t text_room = dictionary->capacity;

    dictionary->hashes = dt_reserve(host, dictionary->hashes, &hash_room, capacity, sizeof(uint64));
    if (!dictionary->texts_forgotten)
        dictionary->texts =
            dt_reserve(host, dictionary->texts, &text_room, capacity, sizeof(char *));
    dt_release(host, dictionary->slots);
    dictionary->slots = DT_NEW_ZEROED(host, uint32, DT_SLOTS_PER_TEXT * capacity);
    dictionary->capacity = capacity;
    for (uint32 number = 0; number < dictionary->count; number++)
        insert_slot(dictionary, number);
}

int32 dt_dictionary_add(const DtHost *host, DtDictionary *dictionary, uint64 hash,
                        const DtLabel *label)
{
    if (dictionary->count == dictionary->capacity)
        grow(host, dictionary);

    uint32 number = dictionary->count++;

    dictionary->hashes[number] = hash;
    if (!dictionary->texts_forgotten)
        dictionary->texts[number] =
            dt_text_pool_add(host, &dictionary->pool, label->bytes, label->length);
    insert_slot(dictionary, number);
    return (int32)number;
}

static int compare_entries(const void *a, const void *b, void *unused)
{
    return strcmp(((const SortEntry *)a)->text, ((const SortEntry *)b)->text);
}

const uint32 *dt_dictionary_sort(const DtHost *scratch, DtDictionary *dictionary)
{
    uint32 count = dictionary->count;

    if (dictionary->sorted_count == count)
        return NULL;

    SortEntry *entries = DT_NEW(scratch, SortEntry, count);
    uint32 *renumbered = DT_NEW(scratch, uint32, count);

    for (uint32 i = 0; i < count; i++)
        entries[i] = (SortEntry){dictionary->texts[i], dictionary->hashes[i], i};
    qsort_interruptible(entries, count, sizeof(SortEntry), compare_entries, NULL);
    for (uint32 i = 0; i < count; i++) {
        dictionary->texts[i] = entries[i].text;
        dictionary->hashes[i] = entries[i].hash;
        renumbered[entries[i].number] = i;
    }
    for (uint32 slot = 0; slot < DT_SLOTS_PER_TEXT * dictionary->capacity; slot++) {
        if (dictionary->slots[slot] != 0)
            dictionary->slots[slot] = renumbered[dictionary->slots[slot] - 1] + 1;
    }
    dictionary->sorted_count = count;
    dt_release(scratch, entries);
    return renumbered;
}

void dt_dictionary_forget_texts(const DtHost *host, DtDictionary *dictionary)
{
    dt_text_pool_clear(host, &dictionary->pool);
    dt_release(host, dictionary->texts);
    dictionary->texts = NULL;
    dictionary->texts_forgotten = true;
}

void dt_dictionary_clear(const DtHost *host, DtDictionary *dictionary)
{
    dt_dictionary_forget_texts(host, dictionary);
    dt_release(host, dictionary->hashes);
    dt_release(host, dictionary->slots);
    *dictionary = (DtDictionary){0};
}
