#include "engine/call/result.h"

#include <stdarg.h>
#include <stdio.h>

#include "engine/device/memory.h"

void result_add_scalar(Result *result, const char *name, Scalar value) {
    if (result->scalar_count < MAX_RESULT_SCALARS) {
        result->scalars[result->scalar_count++] = (NamedScalar){name, value};
    }
}

bool result_warn(Run *run, Result *result, const char *format, ...) {
    Warning warning;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(warning.text, sizeof warning.text, format, arguments);
    va_end(arguments);
    for (int i = 0; i < result->warning_count; i++) {
        if (strcmp(result->warnings[i].text, warning.text) == 0) {
            return true;
        }
    }
    if (!result->warnings) {
        result->warnings = memory_allocate(run, MAX_RESULT_WARNINGS, sizeof warning);
    }
    if (result->warnings && result->warning_count < MAX_RESULT_WARNINGS) {
        result->warnings[result->warning_count++] = warning;
    }
    return result->warnings != NULL;
}

bool result_add_column(Run *run, Result *result, const Output *output, Matrix *matrix) {
    if (result->column_count == MAX_EXTRA_COLUMNS) {
        return fail(&run->error, STATUS_INTERNAL, "the result has no room for `%s`", output->name);
    }
    if (!matrix || !(run->keeps_private || matrix_share(run, matrix))) {
        return false;
    }
    result->columns[result->column_count++] = (NamedColumn){output, matrix_retain(matrix)};
    return true;
}

uint64_t result_bytes(const Result *result) {
    uint64_t bytes = result->list.count * sizeof *result->list.indices;
    for (int i = 0; i < result->column_count; i++) {
        bytes += matrix_bytes(result->columns[i].matrix);
    }
    return bytes + (result->whole ? matrix_bytes(result->whole->matrix) : 0);
}

void result_free(Result *result) {
    graph_release(result->whole);
    for (int i = 0; i < result->column_count; i++) {
        matrix_release(result->columns[i].matrix);
    }
    memory_free(result->list.indices);
    memory_free(result->warnings);
    memory_free(result->program.loops);
    memory_free(result->program.report);
    *result = (Result){0};
}
