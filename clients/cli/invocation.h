/* What the command line asked for, and how the program answers the shell. */
#pragma once

#include <stdbool.h>
#include <stdlib.h>

/* Scripts depend on these numbers. */
typedef enum {
    EXIT_DONE = 0,
    EXIT_FAILED = 1,
    EXIT_USAGE = 2,
    EXIT_UNAVAILABLE = 3,
    EXIT_NOT_FOUND = 4,
    EXIT_DENIED = 5,
    EXIT_CANCELLED = 130,
} ExitCode;

/* FIELD=VALUE arguments. */
typedef struct {
    char **items;
    int count;
} Fields;

#define NO_FIELDS ((Fields){0})

/* A list of strings that ends with NULL. */
#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

bool is_among(const char *name, const char *const *names);

typedef struct {
    const char *url;
    const char *token;        /* Or NULL. */
    const char *certificates; /* Or NULL. */
    const char *output;       /* Or NULL. */
    bool json;
    bool detach;
    bool help;
    const char *operands[2]; /* NULL where not given. */
    Fields fields;
} Invocation;

/* Writes one line to standard error, and returns the code. */
ExitCode complain(ExitCode code, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* The same, but ends the program: for a failure that leaves nothing to undo. */
#define quit(...) exit(complain(__VA_ARGS__))

/* Returns a new allocation, or exits if it is NULL. */
void *allocated(void *memory);

/* A new string. */
char *format_text(const char *format, ...) __attribute__((format(printf, 1, 2)));

void free_text(char **variable);

#define SCOPED_TEXT __attribute__((cleanup(free_text))) char
