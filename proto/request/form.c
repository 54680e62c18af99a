#include "proto/request/form.h"

#include <stdio.h>

#include "engine/device/memory.h"
#include "engine/io/npy.h"
#include "proto/request/records.h"
#include "proto/request/values.h"

static const char JOB_PART[] = "job";

static FormPart *find_part(Form *form, const char *name) {
    for (int i = 0; form && i < form->part_count; i++) {
        if (strcmp(form->parts[i].name, name) == 0) {
            return &form->parts[i];
        }
    }
    return NULL;
}

static FormPart *begin_part(Form *form, const char *name, Error *error) {
    if (!name || !*name || strlen(name) > MAX_PART_NAME) {
        fail(error, STATUS_BAD_REQUEST,
             "each part of the form needs a name of 1 to %d bytes, as in name=\"x\"",
             MAX_PART_NAME);
        return NULL;
    }
    if (form->part_count == MAX_PARTS) {
        fail(error, STATUS_TOO_LARGE, "a form may have at most %d parts", MAX_PARTS);
        return NULL;
    }
    FormPart *part = &form->parts[form->part_count++];
    snprintf(part->name, sizeof part->name, "%s", name);
    return part;
}

static bool append(Run *run, FormPart *part, const char *bytes, size_t count) {
    size_t length = part->length + count;
    if (length > part->capacity) {
        char *larger = memory_resize(run, part->bytes, length + length / 2, 1);
        if (!larger) {
            return false;
        }
        part->bytes = larger;
        part->capacity = length + length / 2;
    }
    memcpy(part->bytes + part->length, bytes, count);
    part->length = length;
    return true;
}

bool form_add(Run *run, Form *form, const char *name, uint64_t offset, const char *bytes,
              size_t count) {
    FormPart *part = name ? find_part(form, name) : NULL;
    if (!part && !(part = begin_part(form, name, &run->error))) {
        return false;
    }
    if (offset != part->length) {
        return fail(&run->error, STATUS_BAD_REQUEST, "the form has two parts named `%s`",
                    part->name);
    }
    if (strcmp(part->name, JOB_PART) == 0 && offset + count > MAX_JSON_BYTES) {
        return refuse_large_json(&run->error);
    }
    return count == 0 || append(run, part, bytes, count);
}

void form_free(Form *form) {
    while (form->part_count > 0) {
        memory_free(form->parts[--form->part_count].bytes);
    }
}

bool request_read_form(Request *request, Form *form) {
    FormPart *job = find_part(form, JOB_PART);
    if (!job) {
        return fail(request->error, STATUS_BAD_FIELD,
                    "the form needs a part named `job` that holds the JSON, as from "
                    "`curl -F job=@job.json`");
    }
    job->is_used = true;
    request->form = form;
    return request_parse_body(request, job->bytes, job->length);
}

bool request_keep_form(Request *request) {
    Form *kept = request->form ? request_allocate(request, 1, sizeof *kept) : NULL;
    if (kept) {
        *kept = *request->form;
        *request->form = (Form){0};
        request->form = kept;
        request->owns_form = true;
    }
    return kept || !request->form;
}

bool request_check_parts_used(const Request *request) {
    const Form *form = request->form;
    for (int i = 0; form && i < form->part_count; i++) {
        const FormPart *part = &form->parts[i];
        if (!part->is_used) {
            return fail(request->error, STATUS_UNKNOWN_FIELD,
                        "the job does not use the part `%s`; name it as {\"part\": \"%s\"}",
                        part->name, part->name);
        }
    }
    return true;
}

bool names_matrix_part(const Input *input) {
    const char *name = json_string_value(json_object_get(input->json, "part"));
    const FormPart *part = name ? find_part(input->request->form, name) : NULL;
    NpyHeader header;
    Error ignored = {0}; /* The part's reader meets it again. */
    return part && npy_parse_header(part->bytes, part->length, &header, &ignored) &&
           header.ndim == 2;
}

static FormPart *use_part(const Input *input) {
    const char *name = NULL;
    if (!read_string(input, &name)) {
        return NULL;
    }
    FormPart *part = find_part(input->request->form, name);
    if (!part) {
        fail(input->request->error, STATUS_BAD_FIELD,
             "`%s`: the request has no part named \"%.64s\"; send a multipart form, as "
             "`curl -F job=@job.json -F x=@x.npy` does",
             input->name, name);
        return NULL;
    }
    part->is_used = true;
    return part;
}

/* Ends the run, and puts the field's name before its error. */
static bool end_run(Run *run, const Input *input) {
    run_end(run);
    return !failed(&run->error) || fail(input->request->error, run->error.status, "`%s`: %s",
                                        input->name, run->error.message);
}

static bool read_part_array(const Input *input, bool is_matrix, Graph **target) {
    const FormPart *part = use_part(input);
    ValueType type = {TYPE_DECLARED, NULL};
    if (!part || !read_record_of_call(input, &type.record)) {
        return false;
    }
    if (input->request->form->array_uses++ == MAX_ARRAY_USES) {
        return fail(
            input->request->error, STATUS_TOO_LARGE,
            "a job may use its form's arrays at most %d times; `copy` one into a local, and "
            "use that",
            MAX_ARRAY_USES);
    }
    Run run;
    run_begin_on_host(&run, input->request->engine);
    Graph *array = is_matrix ? matrix_from_npy_bytes(&run, part->bytes, part->length)
                             : vector_from_npy_bytes(&run, part->bytes, part->length, NULL, type);
    end_run(&run, input);
    *target = request_keep_array(input->request, array, part->name);
    return *target != NULL;
}

bool read_part_vector(const Input *input, void *target) {
    return read_part_array(input, false, target);
}

bool read_part_matrix(const Input *input, void *target) {
    return read_part_array(input, true, target);
}

static bool convert_ids(Run *run, Request *request, const FormPart *part, IdList *list) {
    NpyHeader header;
    if (!npy_parse_header(part->bytes, part->length, &header, &run->error)) {
        return false;
    }
    if (!header.is_vector || (header.dtype.kind != 'i' && header.dtype.kind != 'u')) {
        return fail(&run->error, STATUS_INVALID,
                    "ids in a part must be one row of integers; write text ids in the JSON");
    }
    SCOPED_GRAPH *vector =
        vector_from_npy_bytes(run, part->bytes, part->length, NULL, (ValueType){TYPE_INT64, NULL});
    View view;
    if (!vector || !matrix_view(run, vector->matrix, READ_VALUES, &view)) {
        return false;
    }
    list->count = header.count;
    list->items = request_allocate(request, list->count, sizeof(Id));
    for (size_t i = 0; list->items && i < list->count; i++) {
        list->items[i].integer = view_value(&view, i).as.int64;
    }
    return list->items != NULL;
}

bool read_part_ids(const Input *input, void *target) {
    const FormPart *part = use_part(input);
    if (!part) {
        return false;
    }
    Run run;
    run_begin_on_host(&run, input->request->engine);
    bool is_read = convert_ids(&run, input->request, part, target);
    return end_run(&run, input) && is_read;
}

static Graph *place_values(Run *run, Matrix *array, IdList ids) {
    if (array->type == TYPE_RECORD) {
        fail(&run->error, STATUS_INVALID,
             "a part of records has its ids in a field `id`; drop `ids`");
        return NULL;
    }
    SCOPED_MEMORY Scalar *values = memory_allocate(run, ids.count, sizeof *values);
    View view;
    if (!values || !matrix_view(run, array, READ_VALUES, &view)) {
        return NULL;
    }
    for (size_t i = 0; i < ids.count; i++) {
        values[i] = view_value(&view, i);
    }
    Literal literal = {.values = values, .count = ids.count, .ids = ids.items};
    return vector_from_literal(run, &literal, NULL, array->type);
}

Graph *part_with_ids(const Input *input, Graph *array, IdList ids) {
    Run run;
    run_begin_on_host(&run, input->request->engine);
    Graph *vector = place_values(&run, array->matrix, ids);
    end_run(&run, input);
    return request_keep_array(input->request, vector, array->name);
}
