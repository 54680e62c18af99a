/* Fields of a program's step that name a local, as "$p". Nothing is known of its value while the
 * request is read: an operand's `graph` stays NULL, so what depends on it belongs in the
 * operation's `check`. */
#pragma once

#include "engine/program/reference.h"
#include "proto/request/request.h"

/* Takes note of the locals in the step that is being read. */
struct LocalReader {
    bool (*exists)(const LocalReader *reader, const char *name);
    bool (*refer)(LocalReader *reader, const Input *input, Reference reference, void *target);
};

static inline bool names_local(const Input *input) {
    const char *text = json_string_value(input->json);
    return input->request->locals && text && *text == '$';
}

/* For where text has another meaning too: an id may start with a dollar sign. */
static inline bool names_known_local(const Input *input) {
    const LocalReader *reader = input->request->locals;
    return names_local(input) && reader->exists(reader, json_string_value(input->json));
}

/* `target` must be the value's last place, in the operation's own struct, and not one that is
 * copied from. */
static inline bool read_local(const Input *input, Reference reference, void *target) {
    LocalReader *reader = input->request->locals;
    return reader->refer(reader, input, reference, target);
}
