#include "engine/base/error.h"

#include <stdarg.h>
#include <stdio.h>

bool fail(Error *error, Status status, const char *format, ...) {
    Status expected = STATUS_OK;
    if (!__atomic_compare_exchange_n(&error->status, &expected, status, false, __ATOMIC_ACQ_REL,
                                     __ATOMIC_ACQUIRE)) {
        return false;
    }
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    return false;
}

bool failed(const Error *error) {
    return __atomic_load_n(&error->status, __ATOMIC_ACQUIRE) != STATUS_OK;
}

void error_clear(Error *error) {
    error->status = STATUS_OK;
    error->message[0] = '\0';
}
