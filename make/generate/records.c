/* Prints the operations' records as JSON, for the generators in this folder. */
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>

#include "engine/job/job.h"

#define KIND_NAME(constant, name) name,
static const char *const PARAMETER_KINDS[] = {PARAMETER_KIND_LIST(KIND_NAME)};
static const char *const OUTPUT_KINDS[] = {OUTPUT_KIND_LIST(KIND_NAME)};

static void require(bool holds, const Operation *operation, const char *rule) {
    if (!holds) {
        fprintf(stderr, "the record of %s: %s\n", operation->name, rule);
        exit(EXIT_FAILURE);
    }
}

static json_t *number_or_null(OptionalNumber optional) {
    int64_t integer = (int64_t)optional.number;
    if (!optional.is_set) {
        return json_null();
    }
    return (double)integer == optional.number ? json_integer(integer) : json_real(optional.number);
}

/* NULL if it has none. `member` is as the defaults left it. */
static json_t *default_of(const Parameter *parameter, const void *member) {
    if (parameter->required || parameter->has_no_default) {
        return NULL;
    }
    switch (parameter->kind) {
    case PARAMETER_FLAG:
        return json_boolean(*(const bool *)member);
    case PARAMETER_CHOICE:
        return json_string(parameter->choices[*(const int *)member]);
    case PARAMETER_TYPE:
        return parameter->by_default.is_set ? json_string(TYPE_NAMES[*(const Type *)member]) : NULL;
    case PARAMETER_OPERATOR:
        return json_string(binary_title(*(const WrittenBinary *)member));
    case PARAMETER_UNARY:
        return json_string(UNARY_NAMES[((const WrittenUnary *)member)->name]);
    case PARAMETER_MONOID:
        return json_string(monoid_title(*(const WrittenMonoid *)member));
    case PARAMETER_SEMIRING:
        return json_sprintf("%s_%s", monoid_title(((const WrittenSemiring *)member)->monoid),
                            binary_title(((const WrittenSemiring *)member)->multiply));
    default:
        return number_or_null(parameter->by_default);
    }
}

static json_t *describe_parameter(const Parameter *parameter, const void *member) {
    json_t *choices = json_array();
    for (int i = 0; i < parameter->choice_count; i++) {
        if (parameter->choices[i]) {
            json_array_append_new(choices, json_string(parameter->choices[i]));
        }
    }
    json_t *example =
        parameter->example ? json_loads(parameter->example, JSON_DECODE_ANY, NULL) : NULL;
    return json_pack("{ss ss ss so? so so so so? sb sb sb}", "name", parameter->name, "kind",
                     PARAMETER_KINDS[parameter->kind], "help", parameter->help, "default",
                     default_of(parameter, member), "at_least", number_or_null(parameter->at_least),
                     "below", number_or_null(parameter->below), "choices", choices, "example",
                     example, "required", parameter->required, "positional", parameter->positional,
                     "is_operand", parameter_is_operand(parameter));
}

static json_t *describe_parameters(const Operation *operation) {
    OperationCall call = {operation, malloc(operation->size)};
    require(call.parameters != NULL, operation, "there is no memory for its struct");
    call_set_defaults(call);
    json_t *parameters = json_array();
    int operands = 0;
    FOR_EACH_PARAMETER (parameter, operation) {
        require(parameter->offset < operation->size, operation, "`size` is not its struct's");
        require(!parameter->below.is_set || parameter->at_least.is_set, operation,
                "BELOW needs AT_LEAST");
        json_t *described = describe_parameter(parameter, call_argument(call, parameter));
        require(json_array_append_new(parameters, described) == 0, operation,
                "each parameter needs help");
        operands += parameter_is_operand(parameter);
    }
    free(call.parameters);
    require(parameter_is_operand(operation->parameters), operation, "an operand must come first");
    require(operands <= MAX_CALL_INPUTS, operation, "it has more operands than MAX_CALL_INPUTS");
    return parameters;
}

static json_t *describe_outputs(const Operation *operation) {
    json_t *outputs = json_array();
    for (const Output *output = operation->outputs; output && output->name; output++) {
        bool is_column =
            output->kind == OUTPUT_NUMBER_COLUMN || output->kind == OUTPUT_VERTEX_COLUMN;
        require(is_column == (output->heading != NULL), operation, "a heading goes with a column");
        json_t *described =
            json_pack("{ss ss ss ss?}", "name", output->name, "kind", OUTPUT_KINDS[output->kind],
                      "help", output->help, "heading", output->heading);
        require(json_array_append_new(outputs, described) == 0, operation,
                "each output needs help");
    }
    return outputs;
}

int main(void) {
    json_auto_t *records = json_array();
    for (int i = 0; OPERATIONS[i]; i++) {
        const Operation *operation = OPERATIONS[i];
        json_t *record =
            json_pack("{ss ss ss ss? sb so so}", "name", operation->name, "summary",
                      operation->summary, "gives", operation->gives, "complexity",
                      operation->complexity, "gives_scores", operation->gives_scores, "parameters",
                      describe_parameters(operation), "outputs", describe_outputs(operation));
        require(json_array_append_new(records, record) == 0, operation,
                "it needs `summary` and `gives`");
    }
    return json_dumpf(records, stdout, 0) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
