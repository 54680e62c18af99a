#include <inttypes.h>

#include "engine/io/intake/intake.h"
#include "engine/runtime/memory.h"

static size_t weight_size(const Intake *intake) {
    return intake->type == TYPE_AUTO ? sizeof(int64_t) : type_size(intake->type);
}

bool part_open(const Intake *intake, Part *part, uint64_t capacity) {
    part->capacity = capacity;
    part->type = intake->type == TYPE_AUTO ? TYPE_BOOL : intake->type;
    for (Side side = 0; side < (intake->vertices_only ? SIDE_COLS : SIDE_COUNT); side++) {
        part->ends[side].codes = memory_allocate(intake->run, capacity, sizeof(uint32_t));
    }
    if (intake->weighted) {
        part->weights = memory_allocate(intake->run, capacity, weight_size(intake));
    }
    return !failed(&intake->run->error);
}

static void *shrunk(const Intake *intake, const Part *part, void *items, size_t size) {
    void *smaller = items && part->count < part->capacity - part->capacity / 8
                        ? memory_resize(intake->run, items, part->count, size)
                        : NULL;
    return smaller ? smaller : items;
}

bool part_close(const Intake *intake, Part *part) {
    for (Side side = 0; side < SIDE_COUNT; side++) {
        Ends *ends = &part->ends[side];
        if (ends->pending) {
            ends->encoded = dictionary_encode(intake->dictionaries[side], ends->pending,
                                              part->count, ends->codes);
            memory_free(ends->pending);
            ends->pending = NULL;
        }
        ends->codes = shrunk(intake, part, ends->codes, sizeof *ends->codes);
    }
    part->weights = shrunk(intake, part, part->weights, weight_size(intake));
    return !failed(&intake->run->error);
}

bool part_defer_id(const Intake *intake, Part *part, Side side, Id id) {
    Ends *ends = &part->ends[side];
    if (!ends->pending) {
        ends->pending = memory_allocate(intake->run, part->capacity, sizeof *ends->pending);
        if (!ends->pending) {
            return false;
        }
        for (uint64_t i = 0; i < part->count; i++) {
            ends->pending[i] = (Id){.integer = ends->codes[i]};
        }
    }
    ends->pending[part->count] = id;
    return true;
}

void part_settle_weights(Part *part, Type type) {
    if (type == TYPE_BOOL || (type == TYPE_FP64 && part->type != TYPE_FP64)) {
        char *weights = part->weights;
        for (uint64_t i = 0; i < part->count; i++) {
            Scalar weight = scalar_zero(TYPE_INT64);
            memcpy(&weight.as, weights + i * sizeof(int64_t), sizeof(int64_t));
            weight = scalar_cast(weight, type);
            memcpy(weights + i * type_size(type), &weight.as, type_size(type));
        }
    }
    part->type = type;
}

void part_set_weight(const Intake *intake, Part *part, Scalar weight) {
    if (intake->type == TYPE_AUTO) {
        if (weight.type > part->type) {
            part_settle_weights(part, weight.type);
        }
        if (weight.type != part->type || weight.type == TYPE_BOOL) {
            weight = scalar_cast(weight, part->type == TYPE_FP64 ? TYPE_FP64 : TYPE_INT64);
        }
    }
    scalar_store(weight, part->weights, part->count);
}

bool part_scan_weight(const Intake *intake, Part *part, Scanner *scanner, Field field) {
    Scalar weight;
    if (!scan_weight(scanner, field, intake->type, intake->decimal, &weight)) {
        return false;
    }
    part_set_weight(intake, part, weight);
    return true;
}

static bool check_text_id(Scanner *scanner, Field field, Side side) {
    if (field.length == 0) {
        return scanner_refuse(scanner, STATUS_BAD_FILE,
                              "the %s is missing; complete the line, or check `delimiter`",
                              side == SIDE_ROWS ? "source" : "target");
    }
    if (field.length > MAX_ID_BYTES) {
        return scanner_refuse(scanner, STATUS_TOO_LARGE,
                              "the id %s is longer than the limit of %d bytes",
                              field_quote(field).text, MAX_ID_BYTES);
    }
    return (text_is_utf8(field.text, field.length) && !memchr(field.text, 0, field.length)) ||
           scanner_refuse(scanner, STATUS_BAD_FILE,
                          "it is not UTF-8 text; give the file's `encoding`, such as windows-1252");
}

bool part_scan_id(const Intake *intake, Part *part, Side side, Scanner *scanner, Field field) {
    uint64_t digits = 0;
    if (field_as_digits(field, &digits) && (field.text[0] != '0' || field.length == 1)) {
        return part_set_id(intake, part, side, (Id){.integer = (int64_t)digits});
    }
    if (field.quoting == ESCAPED) {
        field_unescape(&field);
    }
    Id id = {.text = field.text, .length = field.length};
    bool must_be_integer = intake->options->id_type == ID_TYPE_INTEGER;
    int64_t integer = 0;
    if (id_as_integer(id, &integer) || (must_be_integer && field_as_whole(field, &integer))) {
        return part_set_id(intake, part, side, (Id){.integer = integer});
    }
    if (!check_text_id(scanner, field, side)) {
        return false;
    }
    if (must_be_integer) {
        return scanner_refuse(scanner, STATUS_BAD_FILE,
                              "the id %s is not a 64-bit integer; correct it, or give id_type=text",
                              field_quote(field).text);
    }
    part_note(part, NOTE_TEXT_ID, scanner->line);
    return part_set_id(intake, part, side, id);
}

static bool refuse_index(Scanner *scanner, Field field, Side side, uint32_t size) {
    const char *name = side == SIDE_ROWS ? "first" : "second";
    if (field.length == 0) {
        return scanner_refuse(scanner, STATUS_BAD_FILE,
                              "the %s index is missing; the file may be cut off", name);
    }
    return scanner_refuse(scanner, STATUS_BAD_FILE,
                          "the %s index is %s, but must be a whole number from 1 to %" PRIu32 "%s",
                          name, field_quote(field).text, size,
                          field_is(field, "0") ? "; this format counts from 1" : "");
}

bool part_scan_index(const Intake *intake, Part *part, Side side, Scanner *scanner, Field field) {
    uint32_t size = side == SIDE_ROWS ? intake->rows : intake->cols;
    uint64_t index = 0;
    if (!field_as_digits(field, &index)) {
        int64_t whole = 0;
        index = field_as_whole(field, &whole) ? (uint64_t)whole : 0;
    }
    if (index == 0 || index > size) {
        return refuse_index(scanner, field, side, size);
    }
    part->ends[side].codes[part->count] = index - 1;
    return true;
}
