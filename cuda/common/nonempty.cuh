// Which entries a dense result has.
#pragma once

#include "cuda/common/array.cuh"

// With a full right operand, a product has entries in just the rows where the sparse A has any. So
// all such results share one bitmap, which this gives to a result of `width` slots a row.
void take_nonempty_rows(Run *run, Matrix *a, uint32_t width, Matrix *result);

// The ones among a bitmap's bytes, which are left on the device.
Array<Counter> count_present(Run *run, const uint8_t *bitmap, uint64_t slots);
