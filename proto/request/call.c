#include "proto/request/call.h"

#include "proto/request/columns.h"
#include "proto/request/local.h"
#include "proto/request/operand.h"
#include "proto/request/operator.h"
#include "proto/request/values.h"

static bool read_keep(const Input *input, void *target) {
    KeepPerRow *keep = target;
    return read_positive(input, &keep->count);
}

static bool read_integers(const Input *input, void *target) {
    IntegerList *list = target;
    list->items = read_array(input, read_integer, sizeof *list->items, &list->count);
    return list->items != NULL;
}

static bool read_value_pair(const Input *input, void *target) {
    ValuePair *pair = target;
    if (json_array_size(input->json) != COUNT_OF(pair->items)) {
        return input_reject(input, "two numbers");
    }
    pair->is_given = true;
    return read_items(input, read_scalar, sizeof *pair->items, pair->items);
}

static bool read_vertex(const Input *input, void *target) {
    OptionalId *vertex = target;
    vertex->is_given = true;
    return names_known_local(input)
               ? read_local(input, (Reference){.kind = REFERENCE_VERTEX}, &vertex->id)
               : read_id(input, &vertex->id);
}

static bool read_vertex_pair(const Input *input, void *target) {
    if (json_array_size(input->json) != 2) {
        return input_reject(input, "a pair of ids, [u, v]");
    }
    return read_id_pair(input, target, (Id *)target + 1);
}

static bool read_vertex_pairs(const Input *input, void *target) {
    IdList *ends = target;
    size_t count = 0;
    ends->items = read_array(input, read_vertex_pair, 2 * sizeof(Id), &count);
    ends->count = 2 * count;
    return ends->items != NULL;
}

static const Field FIELDS_BY_KIND[PARAMETER_KIND_COUNT] = {
    [PARAMETER_FLAG] = {.read = read_flag},
    [PARAMETER_INTEGER] = {.read = read_integer},
    [PARAMETER_INTEGERS] = {.read = read_integers},
    [PARAMETER_REAL] = {.read = read_real},
    [PARAMETER_CHOICE] = {.read = read_choice},
    [PARAMETER_TYPE] = {.read = read_number_type},
    [PARAMETER_VALUE_TYPE] = {.read = read_value_type},
    [PARAMETER_OPERATOR] = {.read = read_binary},
    [PARAMETER_UNARY] = {.read = read_unary},
    [PARAMETER_MONOID] = {.read = read_monoid},
    [PARAMETER_ACCUM] = {.read = read_accum},
    [PARAMETER_ARGUMENTS] = {.read = read_arguments},
    [PARAMETER_SEMIRING] = {.read = read_semiring},
    [PARAMETER_KEEP] = {.read = read_keep},
    [PARAMETER_VALUE_PAIR] = {.read = read_value_pair},
    [PARAMETER_VERTEX] = {.read = read_vertex},
    [PARAMETER_VERTICES] = {.read = read_ids},
    [PARAMETER_VERTEX_PAIRS] = {.read = read_vertex_pairs},
    [PARAMETER_COLUMN] = {.read = read_column},
    [PARAMETER_COLUMNS] = {.read = read_columns},
    [PARAMETER_ROW_FORMULA] = {.read = read_row_formula},
    [PARAMETER_GRAPH] = {.read = read_operand, .takes = TAKES_MATRIX | IS_NAMED},
    [PARAMETER_MATRIX] = {.read = read_operand, .takes = TAKES_MATRIX},
    [PARAMETER_VECTOR] = {.read = read_operand, .takes = TAKES_VECTOR},
    [PARAMETER_MATRIX_OR_VECTOR] = {.read = read_operand, .takes = TAKES_MATRIX | TAKES_VECTOR},
    [PARAMETER_TABLE] = {.read = read_table_operand},
    [PARAMETER_VERTEX_SOURCE] = {.read = read_named_operand},
    [PARAMETER_MATRIX_MASK] = {.read = read_operand, .takes = TAKES_MATRIX | IS_MASK},
    [PARAMETER_VECTOR_MASK] = {.read = read_operand, .takes = TAKES_VECTOR | IS_MASK},
    [PARAMETER_MASK] = {.read = read_operand, .takes = TAKES_MATRIX | TAKES_VECTOR | IS_MASK},
    [PARAMETER_MEMBERS] = {.read = read_members, .takes = TAKES_VECTOR},
};

static Field field_of(const Parameter *parameter) {
    Field field = FIELDS_BY_KIND[parameter->kind];
    field.name = parameter->name;
    field.offset = parameter->offset;
    field.required = parameter->required;
    if (!field.choices) {
        field.choices = parameter->choices;
        field.choice_count = parameter->choice_count;
    }
    return field;
}

static bool read_operation(const Input *input, void *target) {
    const char *name = json_string_value(input->json);
    for (const Operation *const *operation = OPERATIONS; name && *operation; operation++) {
        if (strcmp((*operation)->name, name) == 0) {
            *(const Operation **)target = *operation;
            return true;
        }
    }
    SCOPED_TEXT expected = {0};
    for (int i = 0; OPERATIONS[i]; i++) {
        text_format(&expected, "%s%s", i ? ", " : "one of ", OPERATIONS[i]->name);
    }
    text_add(&expected, input->request->locals ? "" : ", program");
    text_char(&expected, '\0');
    return input_reject(input, expected.failed ? "an operation's name" : expected.data);
}

bool read_call(const Input *input, OperationCall *call, FieldGroup more, FieldGroup last) {
    static const Field OP_FIELDS[] = {{"op", read_operation, .required = true}, {0}};
    if (!read_field(input, OP_FIELDS, &call->operation)) {
        return false;
    }
    const Parameter *parameters = call->operation->parameters;
    size_t count = 0;
    while (parameters[count].name) {
        count++;
    }
    Field *fields = request_allocate(input->request, count + 1, sizeof *fields);
    call->parameters = request_allocate(input->request, 1, call->operation->size);
    if (!fields || !call->parameters) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        fields[i] = field_of(&parameters[i]);
    }
    call_set_defaults(*call);
    Input within = *input;
    within.call = input->json;
    bool is_read = read_object(
        &within,
        (FieldGroup[]){{fields, call->parameters}, {OP_FIELDS, &call->operation}, more, last, {0}});
    if (is_read && call_arguments(*call)) {
        call_share_arguments(*call, *call_arguments(*call));
    }
    return is_read;
}
