/* From the fields of a text file to ids, indices and weights. */
#include <inttypes.h>

#include "engine/io/loader/loader.h"
#include "engine/io/text/formula.h"

bool loader_scan_weight(const Loader *loader, Batch *batch, Scanner *scanner, TextField field) {
    Scalar weight;
    if (!scan_weight(scanner, field, loader->type, loader->decimal, &weight)) {
        return false;
    }
    batch_set_number(batch, WEIGHTS, weight);
    return true;
}

static bool check_text_id(Scanner *scanner, TextField field, Side side) {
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
    return check_utf8(scanner, field);
}

bool loader_scan_id(const Loader *loader, Batch *batch, Side side, Scanner *scanner,
                    TextField field) {
    uint64_t digits = 0;
    if (field_as_digits(field, &digits) && (field.text[0] != '0' || field.length == 1)) {
        return batch_set_id(batch, side, (Id){.integer = (int64_t)digits});
    }
    if (field.quoting == ESCAPED) {
        field_unescape(&field);
    }
    if (scanner->dialect.guards_formulas && text_is_guarded(field.text, field.length)) {
        field.text++;
        field.length--;
    }
    Id id = {.text = field.text, .length = field.length};
    bool must_be_integer = loader->options->id_type == ID_TYPE_INTEGER;
    int64_t integer = 0;
    if (id_as_integer(id, &integer) || (must_be_integer && field_as_whole(field, &integer))) {
        return batch_set_id(batch, side, (Id){.integer = integer});
    }
    if (!check_text_id(scanner, field, side)) {
        return false;
    }
    if (must_be_integer) {
        return scanner_refuse(scanner, STATUS_BAD_FILE,
                              "the id %s is not a 64-bit integer; correct it, or give id_type=text",
                              field_quote(field).text);
    }
    batch_note(batch, NOTE_TEXT_ID, scanner->line);
    if (field.quoting != BARE) {
        batch_note(batch, NOTE_QUOTED_ID, scanner->line);
    }
    return batch_set_id(batch, side, id);
}

static bool refuse_index(Scanner *scanner, TextField field, Side side, uint32_t size) {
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

bool loader_scan_index(const Loader *loader, Batch *batch, Side side, Scanner *scanner,
                       TextField field) {
    uint32_t size = side == SIDE_ROWS ? loader->rows : loader->cols;
    uint64_t index = 0;
    if (!field_as_digits(field, &index)) {
        int64_t whole = 0;
        index = field_as_whole(field, &whole) ? (uint64_t)whole : 0;
    }
    if (index == 0 || index > size) {
        return refuse_index(scanner, field, side, size);
    }
    batch_set_index(batch, side, index - 1);
    return true;
}
