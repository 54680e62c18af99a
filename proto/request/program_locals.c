#include "proto/request/program_locals.h"

#include <ctype.h>
#include <stdio.h>

/* Of the name that the text starts with, its dollar sign included. */
static size_t name_length(const char *text) {
    size_t length = 1;
    while (isalnum((unsigned char)text[length]) || text[length] == '_') {
        length++;
    }
    return length;
}

static int find_local(const Program *program, const char *name, size_t length) {
    for (int local = 0; length <= MAX_LOCAL_NAME_LENGTH && local < program->local_count; local++) {
        const char *known = program->names[local].plain;
        if (strncmp(known, name, length) == 0 && known[length] == '\0') {
            return local;
        }
    }
    return NO_LOCAL;
}

#define NOT_SET "%.*s is not set yet; an earlier step must `let` it"

static bool read_local_name(const Input *input, const char **name, size_t *length) {
    *name = json_string_value(input->json);
    *length = json_string_length(input->json);
    return (*length > 1 && *length <= MAX_LOCAL_NAME_LENGTH && **name == '$' &&
            !isdigit((unsigned char)(*name)[1]) && name_length(*name) == *length) ||
           input_reject(input, "a local's name: $ and then up to 62 letters, digits and "
                               "underscores, with no digit first");
}

bool locals_find(const ProgramLocals *locals, const Input *input, int *local) {
    const char *name = NULL;
    size_t length = 0;
    if (!read_local_name(input, &name, &length)) {
        return false;
    }
    *local = find_local(locals->program, name, length);
    return *local != NO_LOCAL || fail(input->request->error, STATUS_BAD_FIELD, "`%s`: " NOT_SET,
                                      input->name, (int)length, name);
}

bool locals_declare(ProgramLocals *locals, const Input *input, bool is_listed, int *local) {
    Program *program = locals->program;
    const char *name = NULL;
    size_t length = 0;
    if (!read_local_name(input, &name, &length)) {
        return false;
    }
    *local = find_local(program, name, length);
    if (*local != NO_LOCAL) {
        return locals_have(&locals->listed, *local) == is_listed ||
               fail(input->request->error, STATUS_BAD_FIELD,
                    "`%s`: %s is set by both `each` and `let`; give one of them another name",
                    input->name, name);
    }
    *local = program->local_count++;
    LocalNames *names = &program->names[*local];
    snprintf(names->plain, sizeof names->plain, "%s", name);
    snprintf(names->count, sizeof names->count, "count(%s)", name);
    snprintf(names->changed, sizeof names->changed, "changed(%s)", name);
    if (is_listed) {
        locals_add(&locals->listed, *local);
    }
    return true;
}

static bool local_exists(const LocalReader *reader, const char *name) {
    return find_local(((const ProgramLocals *)reader)->program, name, strlen(name)) != NO_LOCAL;
}

/* Finds where the target lies: in the call's struct, or among its `args`. */
static bool place_reference(OperationCall call, const void *target, Reference *reference) {
    reference->offset = (uintptr_t)target - (uintptr_t)call.parameters;
    if (reference->offset < call.operation->size) {
        return true;
    }
    const Arguments *arguments = call_arguments(call);
    for (size_t i = 0; arguments && i < arguments->count; i++) {
        if (target == &arguments->items[i].value) {
            reference->kind = REFERENCE_ARGUMENT;
            reference->offset = i;
            return true;
        }
    }
    return false;
}

static bool is_list_of_ids(OperationCall call, const void *target) {
    FOR_EACH_PARAMETER (parameter, call.operation) {
        if (parameter->kind == PARAMETER_MEMBERS && call_argument(call, parameter) == target) {
            return true;
        }
    }
    return false;
}

static bool refer_to_local(LocalReader *reader, const Input *input, Reference reference,
                           void *target) {
    ProgramLocals *locals = (ProgramLocals *)reader;
    ProgramStep *step = locals->step;
    if (!locals_find(locals, input, &reference.local)) {
        return false;
    }
    if (!place_reference(step->call, target, &reference) ||
        step->reference_count == MAX_STEP_REFERENCES) {
        return input_reject(input, "written out, since a local cannot stand here");
    }
    reference.lists_ids = is_list_of_ids(step->call, target);
    snprintf(reference.field, sizeof reference.field, "%s", input->name);
    locals->references[step->reference_count++] = reference;
    return true;
}

bool locals_begin(ProgramLocals *locals, Request *request, Program *program) {
    *locals = (ProgramLocals){{local_exists, refer_to_local}, request, program, .step = NULL};
    program->names = request_allocate(request, (size_t)program->step_count, sizeof(LocalNames));
    return program->names != NULL;
}

static bool follows_changed(const char *text, const char *name) {
    const char word[] = "changed";
    size_t end = (size_t)(name - text);
    while (end > 0 && (isspace((unsigned char)text[end - 1]) || text[end - 1] == '(')) {
        end--;
    }
    return end >= strlen(word) && strncmp(text + end - strlen(word), word, strlen(word)) == 0;
}

/* The next dollar sign that is in no quotes, or NULL. */
static const char *next_mention(const char *text) {
    for (char quote = '\0'; *text; text++) {
        if (quote) {
            quote = *text == quote ? '\0' : quote;
        } else if (*text == '$') {
            return text;
        } else if (strchr(EXPRESSION_QUOTES, *text)) {
            quote = *text;
        }
    }
    return NULL;
}

bool locals_scan_text(ProgramLocals *locals, const char *field, const char *text,
                      LocalSet *mentions) {
    for (const char *name = next_mention(text); name; name = next_mention(name + 1)) {
        size_t length = name_length(name);
        int local = find_local(locals->program, name, length);
        if (local == NO_LOCAL) {
            return fail(locals->request->error, STATUS_BAD_EXPRESSION, "%s, column %td: " NOT_SET,
                        field, name - text + 1, (int)min_u64(length, MAX_LOCAL_NAME_LENGTH), name);
        }
        locals_add(mentions, local);
        if (follows_changed(text, name)) {
            locals_add(&locals->program->watched, local);
        }
    }
    return true;
}

/* The step has been read, so its objects are not deep, and its expressions are not long. */
static bool scan_value(ProgramLocals *locals, const char *field, json_t *value,
                       LocalSet *mentions) {
    const char *text = json_string_value(json_object_get(value, "expr"));
    if (text && !locals_scan_text(locals, field, text, mentions)) {
        return false;
    }
    for (void *item = json_object_iter(value); item; item = json_object_iter_next(value, item)) {
        if (!scan_value(locals, field, json_object_iter_value(item), mentions)) {
            return false;
        }
    }
    return true;
}

bool locals_scan_step(ProgramLocals *locals, json_t *step, LocalSet *mentions) {
    OperationCall call = locals->step->call;
    FOR_EACH_PARAMETER (parameter, call.operation) {
        const RowFormula *formula = call_argument(call, parameter);
        if (parameter->kind == PARAMETER_ROW_FORMULA && formula->expression &&
            !locals_scan_text(locals, parameter->name, formula->text, mentions)) {
            return false;
        }
    }
    for (void *item = json_object_iter(step); item; item = json_object_iter_next(step, item)) {
        if (!scan_value(locals, json_object_iter_key(item), json_object_iter_value(item),
                        mentions)) {
            return false;
        }
    }
    return true;
}
