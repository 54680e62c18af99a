#include "clients/cli/invocation.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

bool is_among(const char *name, const char *const *names) {
    while (*names && strcmp(*names, name) != 0) {
        names++;
    }
    return *names != NULL;
}

ExitCode complain(ExitCode code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("sparsectl: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    return code;
}

void *allocated(void *memory) {
    if (!memory) {
        quit(EXIT_FAILED, "out of memory");
    }
    return memory;
}

char *format_text(const char *format, ...) {
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return allocated(length < 0 ? NULL : text);
}

void free_text(char **variable) {
    free(*variable);
}
