/* Sets of a program's locals, by their numbers. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A step sets at most one. */
enum { MAX_STEPS = 256, MAX_LOCALS = MAX_STEPS, NO_LOCAL = -1, LOCAL_SET_WORDS = MAX_LOCALS / 64 };

typedef struct {
    uint64_t words[LOCAL_SET_WORDS];
} LocalSet;

static inline bool locals_have(const LocalSet *set, int local) {
    return set->words[local / 64] >> ((unsigned)local % 64) & 1;
}

static inline void locals_add(LocalSet *set, int local) {
    set->words[local / 64] |= (uint64_t)1 << ((unsigned)local % 64);
}

static inline void locals_remove(LocalSet *set, int local) {
    set->words[local / 64] &= ~((uint64_t)1 << ((unsigned)local % 64));
}

static inline LocalSet locals_union(LocalSet a, LocalSet b) {
    for (int i = 0; i < LOCAL_SET_WORDS; i++) {
        a.words[i] |= b.words[i];
    }
    return a;
}

static inline LocalSet locals_without(LocalSet a, LocalSet b) {
    for (int i = 0; i < LOCAL_SET_WORDS; i++) {
        a.words[i] &= ~b.words[i];
    }
    return a;
}

/* Removes one and returns it, or NO_LOCAL if there is none. */
static inline int locals_take(LocalSet *set) {
    for (int i = 0; i < LOCAL_SET_WORDS; i++) {
        if (set->words[i]) {
            int local = i * 64 + __builtin_ctzll(set->words[i]);
            locals_remove(set, local);
            return local;
        }
    }
    return NO_LOCAL;
}
