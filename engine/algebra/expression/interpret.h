/* Runs a function on the host, an instruction at a time over many values. */
#pragma once

#include "engine/algebra/expression/code.h"

/* An array for each input that the function reads, in the type that it reads. */
typedef struct {
    const void *arrays[INPUT_COUNT];
} FunctionInputs;

/* `results` overlaps no input. */
void function_run(const Function *function, const FunctionInputs *inputs, uint64_t count,
                  void *results);

/* Casts numbers from one array into another. */
void numbers_cast(Type from, const void *numbers, uint64_t count, Type to, void *results);

/* Fills an array with copies of a value of `size` bytes, which may be its first item. */
void values_spread(const void *value, size_t size, uint64_t count, void *values);
