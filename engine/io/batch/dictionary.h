/* Gives each distinct id a code, from many threads at once. */
#pragma once

#include "engine/graph/ids.h"

typedef struct Dictionary Dictionary;

Dictionary *dictionary_create(Run *run);
void dictionary_free(Dictionary *dictionary);

/* Writes each id's code. An id that can be an integer must be given as one. Text is copied. */
bool dictionary_encode(Dictionary *dictionary, const Id *ids, uint64_t count, uint32_t *codes);

/* All the ids, in order. No more may be encoded afterwards. */
Ids *dictionary_close(Dictionary *dictionary);

/* The same, as text even if each could be an integer. */
Ids *dictionary_close_as_text(Dictionary *dictionary);

/* For a dictionary that outlives the run that made it. */
void dictionary_set_run(Dictionary *dictionary, Run *run);

/* Once it is closed: each code's index, in an array of `*size`. Free it with memory_free. */
uint32_t *dictionary_table(const Dictionary *dictionary, uint64_t *size);

/* Replaces codes by indices into what dictionary_close returned. */
void dictionary_decode(const Dictionary *dictionary, uint32_t *codes, uint64_t count);
