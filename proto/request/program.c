#include "proto/request/program.h"

#include <stdio.h>

#include "engine/linear/linear.h"
#include "proto/request/call.h"
#include "proto/request/operand.h"
#include "proto/request/operator.h"
#include "proto/request/program_locals.h"
#include "proto/request/values.h"

bool is_program(const Input *input) {
    const char *name = json_string_value(json_object_get(input->json, "op"));
    return name && strcmp(name, OP_PROGRAM.name) == 0;
}

static uint64_t effort_of_text(json_t *object, const char *key) {
    enum { TEXT_BYTES_PER_EFFORT = 32 };
    return json_string_length(json_object_get(object, key)) / TEXT_BYTES_PER_EFFORT;
}

/* A monoid's expression is evaluated on hundreds of samples, and written values are read for their
 * type. */
static uint64_t further_effort(json_t *value) {
    enum { ITEMS_PER_EFFORT = 2048 };
    uint64_t effort = effort_of_text(value, "expr") + json_array_size(value) / ITEMS_PER_EFFORT;
    for (void *item = json_object_iter(value); item; item = json_object_iter_next(value, item)) {
        effort += further_effort(json_object_iter_value(item));
    }
    return effort;
}

uint64_t check_effort(json_t *call) {
    return 1 + further_effort(call) + effort_of_text(call, "where") +
           effort_of_text(call, "weight") + effort_of_text(call, "value") +
           json_array_size(json_object_get(call, "values"));
}

typedef struct {
    ProgramLocals locals;
    int steps_read;
    int last_let;
} ProgramReader;

static Input member_of(const Input *input, const char *key) {
    return (Input){
        .request = input->request, .name = key, .json = json_object_get(input->json, key)};
}

/* For a field that is read apart, once the others have been. */
static bool read_later(const Input *input, void *target) {
    (void)input;
    (void)target;
    return true;
}

#define CHECKED_FIELD                                                                              \
    { "checked", read_flag, .offset = offsetof(ProgramStep, is_checked) }

static bool read_formula(ProgramReader *reader, const Input *input, const char *field,
                         Formula *formula) {
    if (!read_string(input, &formula->text)) {
        return false;
    }
    Expression *expression = request_allocate(input->request, 1, expression_size());
    formula->expression = expression;
    return expression &&
           expression_parse(formula->text, json_string_length(input->json), field, expression,
                            input->request->error) &&
           locals_scan_text(&reader->locals, field, formula->text, &formula->mentions);
}

/* It comes last, so that the step cannot read what it is the first to set. */
static bool read_let(ProgramReader *reader, const Input *input, ProgramStep *step) {
    Input name = member_of(input, "let");
    if (!locals_declare(&reader->locals, &name, false, &step->local)) {
        return false;
    }
    reader->last_let = step->local;
    return true;
}

static bool read_formula_step(ProgramReader *reader, const Input *input, ProgramStep *step) {
    static const Field FIELDS[] = {{"let", read_later, .required = true},
                                   {"expr", read_later, .required = true},
                                   CHECKED_FIELD,
                                   {0}};
    step->kind = STEP_FORMULA;
    Input text = member_of(input, "expr");
    return read_object(input, (FieldGroup[]){{FIELDS, step}, {0}}) &&
           read_formula(reader, &text, "expr", &step->formula) && read_let(reader, input, step);
}

static bool refuse_fields_of_job(const Input *input) {
    static const char *const OF_RETURN[] = {"store",  "replace", "if_version",  "keep",
                                            "format", "top",     "top_per_row", "vertices",
                                            "offset", "limit"};
    static const char *const OF_PROGRAM[] = {"device", "timeout", "priority"};
    for (size_t i = 0; i < COUNT_OF(OF_RETURN); i++) {
        if (input_has(input, OF_RETURN[i])) {
            return fail(input->request->error, STATUS_BAD_FIELD,
                        "`%s` is not for a step; give it to the program, where it applies to "
                        "`return`",
                        OF_RETURN[i]);
        }
    }
    for (size_t i = 0; i < COUNT_OF(OF_PROGRAM); i++) {
        if (input_has(input, OF_PROGRAM[i])) {
            return fail(input->request->error, STATUS_BAD_FIELD,
                        "`%s` is not for a step; give it to the program, which is one job",
                        OF_PROGRAM[i]);
        }
    }
    return !input_has(input, "order") || input_has(input, "keep_per_row") ||
           fail(
               input->request->error, STATUS_BAD_FIELD,
               "`order` in a step is for `keep_per_row`; to rank `return`, give it to the program");
}

static void set_order(OperationCall call, bool ascending) {
    FOR_EACH_PARAMETER (parameter, call.operation) {
        if (parameter->kind == PARAMETER_KEEP) {
            ((KeepPerRow *)call_argument(call, parameter))->ascending = ascending;
        }
    }
}

static bool keep_references(ProgramReader *reader, ProgramStep *step) {
    ProgramLocals *locals = &reader->locals;
    size_t count = (size_t)step->reference_count;
    step->references = request_allocate(locals->request, count, sizeof(Reference));
    if (step->references) {
        memcpy(step->references, locals->references, count * sizeof(Reference));
    }
    const Arguments *own = call_arguments(step->call);
    locals->program->most_step_args =
        max_u64(locals->program->most_step_args, own ? own->count : 0);
    return step->references != NULL;
}

static bool read_call_step(ProgramReader *reader, const Input *input, ProgramStep *step) {
    static const char *const ORDER_NAMES[] = {[false] = "desc", [true] = "asc"};
    static const Field ORDER_FIELDS[] = {{"order", read_either, CHOICES(ORDER_NAMES)}, {0}};
    static const Field FIELDS[] = {
        {"let", read_later, .required = true},
        {"missing", read_choice, .offset = offsetof(ProgramStep, missing), CHOICES(MISSING_NAMES)},
        CHECKED_FIELD,
        {0},
    };
    if (is_program(input)) {
        return fail(input->request->error, STATUS_BAD_FIELD,
                    "a step cannot be a program; put its steps here");
    }
    step->kind = STEP_CALL;
    bool ascending = false;
    reader->locals.step = step;
    input->request->locals = &reader->locals.reader;
    bool is_read =
        refuse_fields_of_job(input) && read_call(input, &step->call, (FieldGroup){FIELDS, step},
                                                 (FieldGroup){ORDER_FIELDS, &ascending});
    input->request->locals = NULL;
    if (!is_read) {
        return false;
    }
    const Operation *operation = step->call.operation;
    if (step->is_checked && operation != &OP_EWISE && operation != &OP_APPLY) {
        return fail(input->request->error, STATUS_BAD_FIELD,
                    "`checked` is for `expr`, `until`, and the `operator` of ewise and apply");
    }
    set_order(step->call, ascending);
    return keep_references(reader, step) &&
           locals_scan_step(&reader->locals, input->json, &step->mentions) &&
           read_let(reader, input, step);
}

static bool read_listed_item(const Input *input, void *target) {
    ListedItem *item = target;
    if (!json_is_string(input->json)) {
        return read_scalar(input, &item->number);
    }
    Operand operand = {0};
    Input named = *input;
    named.field = &(Field){.takes = TAKES_MATRIX | TAKES_VECTOR};
    bool is_read = read_operand(&named, &operand);
    *item = (ListedItem){operand.graph, operand.number};
    return is_read;
}

static bool read_list(const Input *input, void *target) {
    ProgramStep *loop = target;
    size_t count = 0;
    loop->items = read_array(input, read_listed_item, sizeof(ListedItem), &count);
    loop->passes = count;
    return loop->items && (count > 0 || input_reject(input, "a list of one name or more"));
}

static bool read_loop_head(ProgramReader *reader, const Input *input, ProgramStep *loop) {
    static const Field REPEAT_FIELDS[] = {
        {"repeat", read_positive, offsetof(ProgramStep, passes), .required = true}, {0}};
    static const Field EACH_FIELDS[] = {
        {"each", read_later, .required = true}, {"in", read_list, .required = true}, {0}};
    static const Field FIELDS[] = {{"steps", read_later, .required = true},
                                   {"until", read_later, .required = false},
                                   CHECKED_FIELD,
                                   {0}};
    bool is_each = input_has(input, "each") || input_has(input, "in");
    loop->kind = is_each ? STEP_EACH : STEP_REPEAT;
    loop->loop_number = reader->locals.program->loop_count++;
    Input name = member_of(input, "each");
    FieldGroup head = {is_each ? EACH_FIELDS : REPEAT_FIELDS, loop};
    return read_object(input, (FieldGroup[]){head, {FIELDS, loop}, {0}}) &&
           (!is_each || locals_declare(&reader->locals, &name, true, &loop->local));
}

static bool read_steps(ProgramReader *reader, const Input *owner, const ProgramStep *loop,
                       StepList *steps);

static bool read_loop(ProgramReader *reader, const Input *input, ProgramStep *loop) {
    Error *error = input->request->error;
    if (!read_loop_head(reader, input, loop)) {
        return blame_step(loop, error);
    }
    Input until = member_of(input, "until");
    return read_steps(reader, input, loop, &loop->body) &&
           (!input_has(input, "until") || read_formula(reader, &until, "until", &loop->formula) ||
            blame_step(loop, error));
}

static bool is_loop(const Input *input) {
    return !input_has(input, "op") &&
           (input_has(input, "steps") || input_has(input, "repeat") || input_has(input, "each"));
}

static bool read_step(ProgramReader *reader, const Input *input, ProgramStep *step) {
    Error *error = input->request->error;
    if (is_loop(input)) {
        return read_loop(reader, input, step);
    }
    if (input_has(input, "op")) {
        return read_call_step(reader, input, step) || blame_step(step, error);
    }
    if (input_has(input, "expr")) {
        return read_formula_step(reader, input, step) || blame_step(step, error);
    }
    fail(error, STATUS_BAD_FIELD,
         "a step is an object with `let` and `op`, with `let` and `expr`, or with `steps` and "
         "`repeat` or `each`");
    return blame_step(step, error);
}

/* `loop` is NULL for the program's own steps. */
static void write_path(ProgramStep *step, const ProgramStep *loop, size_t index) {
    snprintf(step->path, sizeof step->path, "%.44s%ssteps[%u]", loop ? loop->path : "",
             loop ? "." : "", (unsigned)min_u64(index, MAX_STEPS));
}

static bool read_steps(ProgramReader *reader, const Input *owner, const ProgramStep *loop,
                       StepList *steps) {
    Input list = member_of(owner, "steps");
    steps->count = json_array_size(list.json);
    if (steps->count == 0) {
        input_reject(&list, "a list of one step or more");
        return loop && blame_step(loop, owner->request->error);
    }
    steps->items = request_allocate(owner->request, steps->count, sizeof(ProgramStep));
    for (size_t i = 0; steps->items && i < steps->count; i++) {
        ProgramStep *step = &steps->items[i];
        step->number = reader->steps_read++;
        step->local = NO_LOCAL;
        step->check_effort = check_effort(json_array_get(list.json, i));
        write_path(step, loop, i);
        Input item = {.request = owner->request, .name = "", .json = json_array_get(list.json, i)};
        if (!read_step(reader, &item, step)) {
            return false;
        }
    }
    return steps->items != NULL;
}

static bool check_size(const Program *program, bool is_too_deep, Error *error) {
    if (program->step_count > MAX_STEPS) {
        return fail(error, STATUS_INVALID, "a program may have at most %d steps, loops included",
                    MAX_STEPS);
    }
    if (program->item_count > MAX_LISTED_ITEMS) {
        return fail(error, STATUS_INVALID,
                    "a program's `in` lists may have at most %d items in all", MAX_LISTED_ITEMS);
    }
    return !is_too_deep ||
           fail(error, STATUS_INVALID, "loops may be nested at most %d deep", MAX_LOOP_DEPTH);
}

/* Counts steps and listed items, so that a program past a limit is refused before any is read. */
static bool measure_steps(Program *program, const Input *owner, const ProgramStep *loop,
                          int depth) {
    Input list = member_of(owner, "steps");
    for (size_t i = 0; i < json_array_size(list.json); i++) {
        Input item = input_item(&list, i);
        ProgramStep step;
        write_path(&step, loop, i);
        program->step_count++;
        program->item_count += json_array_size(json_object_get(item.json, "in"));
        if (!check_size(program, is_loop(&item) && depth == MAX_LOOP_DEPTH,
                        owner->request->error)) {
            return blame_step(&step, owner->request->error);
        }
        if (is_loop(&item) && !measure_steps(program, &item, &step, depth + 1)) {
            return false;
        }
    }
    return true;
}

static bool read_return(ProgramReader *reader, const Input *input) {
    Program *program = reader->locals.program;
    Input name = member_of(input, "return");
    program->returned = reader->last_let;
    if (input_has(input, "return") && !locals_find(&reader->locals, &name, &program->returned)) {
        return false;
    }
    return !locals_have(&reader->locals.listed, program->returned) ||
           input_reject(&name, "a local that a `let` sets");
}

static bool read_report(ProgramReader *reader, const Input *input) {
    Program *program = reader->locals.program;
    Input list = member_of(input, "report");
    size_t count = json_array_size(list.json);
    if (input_has(input, "report") && (!json_is_array(list.json) || count > MAX_REPORTED)) {
        return input_reject(&list, "a list of at most 64 scalar locals or expressions");
    }
    program->report = request_allocate(input->request, count, sizeof(Formula));
    for (size_t i = 0; program->report && i < count; i++) {
        Input item = input_item(&list, i);
        bool is_repeated = false; /* Its text is its key in the reply. */
        for (size_t earlier = 0; earlier < i; earlier++) {
            is_repeated |= json_equal(item.json, json_array_get(list.json, earlier));
        }
        if (!is_repeated &&
            !read_formula(reader, &item, "report", &program->report[program->report_count++])) {
            return false;
        }
    }
    return program->report != NULL;
}

static bool prepare(Request *request, Program *program) {
    Composition *composition = &program->composition;
    composition->inputs =
        request_allocate(request, program_most_inputs(program), sizeof(CallInput));
    composition->parts = request_allocate(request, (size_t)program->step_count, sizeof(Cost));
    return composition->inputs && composition->parts &&
           program_prepare(program, request->control, request->error);
}

bool read_program(const Input *input, OperationCall *call, FieldGroup more, FieldGroup last) {
    static const Field FIELDS[] = {
        {"op", read_later, .required = true},
        {"steps", read_later, .required = true},
        {"return", read_later, .required = false},
        {"report", read_later, .required = false},
        {"args", read_arguments, .offset = offsetof(Program, args)},
        {0},
    };
    Request *request = input->request;
    Program *program = request_allocate(request, 1, sizeof *program);
    if (!program) {
        return false;
    }
    *call = (OperationCall){&OP_PROGRAM, program};
    program->engine = request->engine;
    ProgramReader reader = {.last_let = NO_LOCAL};
    return measure_steps(program, input, NULL, 0) &&
           read_object(input, (FieldGroup[]){{FIELDS, program}, more, last, {0}}) &&
           locals_begin(&reader.locals, request, program) &&
           read_steps(&reader, input, NULL, &program->steps) && read_return(&reader, input) &&
           read_report(&reader, input) && prepare(request, program);
}
