#include "clients/cli/contract.h"

#include <string.h>

#include "clients/cli/commands.h"
#include "clients/cli/display.h"

const char *text_of(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

json_t *contract_fetch(const Invocation *invocation) {
    SCOPED_REPLY reply = {0};
    http_send(invocation, (HttpRequest){"GET", .path = "/openapi.json"}, &reply);
    return json_incref(json_object_get(json_object_get(reply.json, "components"), "schemas"));
}

json_t *contract_members(const json_t *contract, const char *schema) {
    return json_object_get(json_object_get(contract, schema), "properties");
}

static json_t *operation_at(const json_t *contract, size_t index) {
    json_t *choices = json_object_get(json_object_get(contract, "JobRequest"), "oneOf");
    const char *slash = strrchr(text_of(json_array_get(choices, index), "$ref"), '/');
    return slash ? json_object_get(contract, slash + 1) : NULL;
}

static const char *name_of(json_t *operation) {
    const char *name = "";
    json_unpack(operation, "{s{s{s[s]}}}", "properties", "op", "enum", &name);
    return name;
}

json_t *contract_operation(const json_t *contract, const char *name) {
    json_t *operation;
    for (size_t i = 0; (operation = operation_at(contract, i)); i++) {
        if (strcmp(name_of(operation), name) == 0) {
            break;
        }
    }
    return operation;
}

json_t *contract_fields(const json_t *contract, const json_t *operation) {
    json_t *fields = json_object();
    json_object_update(fields, json_object_get(operation, "properties"));
    json_object_update(fields, contract_members(contract, "JobFields"));
    json_object_del(fields, "op");
    return fields;
}

static void print_operations(const json_t *contract) {
    json_t *table = json_pack("[[ss]]", "OP", "SUMMARY");
    json_t *operation;
    for (size_t i = 0; (operation = operation_at(contract, i)); i++) {
        json_array_append_new(
            table, json_pack("[ss]", name_of(operation), text_of(operation, "description")));
    }
    print_table(table);
}

static bool is_required(const json_t *operation, const char *name) {
    const json_t *required = json_object_get(operation, "required");
    for (size_t i = 0; i < json_array_size(required); i++) {
        const char *text = json_string_value(json_array_get(required, i));
        if (text && strcmp(text, name) == 0) {
            return true;
        }
    }
    return false;
}

/* Its choices, or else its kind. */
static json_t *kind_cell(const json_t *field) {
    json_t *choices = json_object_get(field, "enum");
    const char *kind = text_of(field, "x-kind");
    return choices ? json_incref(choices) : json_string(*kind ? kind : text_of(field, "type"));
}

static void print_fields(const json_t *contract, const json_t *operation) {
    json_auto_t *fields = contract_fields(contract, operation);
    json_t *table = json_pack("[[ssss]]", "FIELD", "TAKES", "DEFAULT", "MEANING");
    const char *name;
    json_t *field;
    json_object_foreach(fields, name, field) {
        SCOPED_TEXT *by_default = display_text(json_object_get(field, "default"));
        json_array_append_new(table,
                              json_pack("[soss]", name, kind_cell(field),
                                        is_required(operation, name) ? "required" : by_default,
                                        text_of(field, "description")));
    }
    SCOPED_TEXT *summary = display_text(json_object_get(operation, "description"));
    puts(summary);
    print_table(table);
}

ExitCode command_ops(const Invocation *invocation) {
    const char *name = invocation->operands[0];
    json_auto_t *contract = contract_fetch(invocation);
    if (!name) {
        print_operations(contract);
        return EXIT_DONE;
    }
    const json_t *operation = contract_operation(contract, name);
    if (!operation) {
        return complain(EXIT_USAGE, "the daemon has no operation %s; see sparsectl ops", name);
    }
    print_fields(contract, operation);
    return EXIT_DONE;
}
