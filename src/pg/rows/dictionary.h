/* The distinct texts of a column, numbered from 0. All zeroes is an empty dictionary. */
#pragma once

#include "common/hashfn.h"

#include "pg/rows/text_pool.h"
#include "pg/values.h"

/* A sparse table seldom needs a second probe, which the CPU would mispredict. */
#define DT_SLOTS_PER_TEXT 4

typedef struct DtDictionary {
    uint32 count;
    uint32 sorted_count;
    const char **texts; /* NULL after dt_dictionary_forget_texts */
    uint64 *hashes;
    uint32 *slots; /* the hash table: an entry's number plus 1, or 0 if free */
    uint32 capacity;
    bool texts_forgotten;
    DtTextPool pool;
} DtDictionary;

static inline uint64 dt_hash_label(const DtLabel *label)
{
    return hash_bytes_extended((const unsigned char *)label->bytes, (int)label->length, 0);
}

/* The entry's number, or -1. Without a label, the hash alone decides. */
static inline int32 dt_dictionary_find(const DtDictionary *dictionary, uint64 hash,
                                       const DtLabel *label)
{
    uint32 mask = DT_SLOTS_PER_TEXT * dictionary->capacity - 1;

    if (dictionary->count == 0)
        return -1;
    for (uint32 slot = hash & mask; dictionary->slots[slot] != 0; slot = (slot + 1) & mask) {
        uint32 number = dictionary->slots[slot] - 1;

        if (dictionary->hashes[number] != hash)
            continue;
        if (label == NULL || dictionary->texts_forgotten)
            return (int32)number;

        const char *text = dictionary->texts[number];

        if (strncmp(text, label->bytes, label->length) == 0 && text[label->length] == '\0')
            return (int32)number;
    }
    return -1;
}

/* Numbers a label that was not found. */
int32 dt_dictionary_add(const DtHost *host, DtDictionary *dictionary, uint64 hash,
                        const DtLabel *label);

/*
 * Renumbers the texts in byte order. Returns the new number for each old one, allocated from
 * `scratch`, or NULL if nothing was added since the last time.
 */
const uint32 *dt_dictionary_sort(const DtHost *scratch, DtDictionary *dictionary);

/* Frees the texts. From now on the dictionary only counts distinct hashes. */
void dt_dictionary_forget_texts(const DtHost *host, DtDictionary *dictionary);

void dt_dictionary_clear(const DtHost *host, DtDictionary *dictionary);
