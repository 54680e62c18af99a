/* Hashing for the open-addressing tables that are keyed by vertex numbers. */
#pragma once

#include "engine/base/portable.h"

/* Random, and the same for the life of the process, so that no client can choose numbers that
 * collide. Kernels are given it as an argument. */
uint32_t hash_secret(void);

/* Where the search for a number starts, in a table of up to 2^32 cells. One multiplication is not
 * enough: numbers that collide under one secret would still crowd together under many others. */
PORTABLE uint32_t hash_cell(uint32_t number, uint32_t secret, uint64_t cells) {
    uint32_t hash = (number ^ secret) * 0x9e3779b1U;
    hash = (hash ^ hash >> 15) * 0x85ebca6bU;
    return (uint32_t)(hash * cells >> 32);
}
