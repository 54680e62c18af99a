/* Types as a Matrix Market file's "%%GraphBLAS type" line names them, which LAGraph writes. */
#pragma once

#include "engine/algebra/type.h"

static const char *const GRAPHBLAS_TYPE_NAMES[NUMBER_TYPE_COUNT] = {
    [TYPE_BOOL] = "bool",           [TYPE_INT8] = "int8_t",     [TYPE_INT16] = "int16_t",
    [TYPE_INT32] = "int32_t",       [TYPE_INT64] = "int64_t",   [TYPE_UINT8] = "uint8_t",
    [TYPE_UINT16] = "uint16_t",     [TYPE_UINT32] = "uint32_t", [TYPE_UINT64] = "uint64_t",
    [TYPE_FP32] = "float",          [TYPE_FP64] = "double",     [TYPE_FC32] = "float complex",
    [TYPE_FC64] = "double complex",
};
