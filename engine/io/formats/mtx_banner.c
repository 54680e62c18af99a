#include "engine/io/formats/mtx_banner.h"

#include "engine/io/graphblas_names.h"

static const Type FIELD_TYPES[] = {TYPE_AUTO, TYPE_INT64, TYPE_FP64, TYPE_FC64};

bool find_banner(Scanner *scanner, TextField *line, bool *titled) {
    bool is_first = true;
    for (int titles = 0; titles <= MAX_TITLE_LINES && scanner_next_line(scanner, line);) {
        if (line->length > 0 && line->text[0] == '"') {
            *line = (TextField){line->text + 1, line->length - 1, BARE};
        }
        if (field_starts_with(*line, "%%MatrixMarket") ||
            field_starts_with(*line, "%MatrixMarket") ||
            (is_first && field_starts_with(*line, "%%"))) {
            *titled = titles > 0;
            return true;
        }
        if (line->length > 0 && line->text[0] >= '0' && line->text[0] <= '9' && titles > 0) {
            return false;
        }
        is_first &= line->length == 0;
        titles += line->length > 0 && !strchr("%#,;", line->text[0]);
    }
    return false;
}

static bool take_choice(Scanner *head, TextField *line, const char *choices, TextField *word) {
    *word = take_word(line, SEPARATORS);
    return field_is_among(*word, choices) ||
           scanner_refuse(head, STATUS_BAD_FILE,
                          "the Matrix Market banner has %s where it needs one of: %s",
                          word->length > 0 ? field_quote(*word).text : "nothing", choices);
}

/* Besides C's names, there are int8, GrB_INT8 and GxB_FC32. */
static Type type_named(TextField name) {
    TextField bare = name;
    if (field_starts_with(name, "GrB_") || field_starts_with(name, "GxB_")) {
        bare = (TextField){name.text + strlen("GrB_"), name.length - strlen("GrB_"), BARE};
    }
    for (int type = 0; type < NUMBER_TYPE_COUNT; type++) {
        if (field_is(name, GRAPHBLAS_TYPE_NAMES[type]) || field_is(bare, TYPE_NAMES[type])) {
            return (Type)type;
        }
    }
    return TYPE_AUTO;
}

/* Looks among the comments below the banner for "%%GraphBLAS type int8_t" or "%%GraphBLAS
 * GrB_INT8". */
static bool read_type_line(Scanner head, Banner *banner) {
    TextField line;
    while (scanner_next_line(&head, &line) && (line.length == 0 || line.text[0] == '%')) {
        if (!field_is(take_word(&line, " \t"), "%%GraphBLAS")) {
            continue;
        }
        TextField name = take_word(&line, " \t");
        if (field_is(name, "type")) {
            name = take_word(&line, "\t");
            while (name.length > 0 && name.text[0] == ' ') {
                name = (TextField){name.text + 1, name.length - 1, BARE};
            }
        } else if (type_named(name) == TYPE_AUTO) {
            continue;
        }
        banner->type = type_named(name);
        return banner->type != TYPE_AUTO ||
               scanner_refuse(&head, STATUS_INVALID,
                              "it declares the type %s, which sparsed lacks; give another `type`",
                              field_quote(name).text);
    }
    return true;
}

bool read_banner(Scanner *head, TextField line, bool keeps_type, Banner *banner) {
    TextField object;
    TextField layout;
    TextField values;
    TextField symmetry;
    if (!field_is_among(take_word(&line, SEPARATORS), "%%MatrixMarket %MatrixMarket")) {
        return scanner_refuse(head, STATUS_BAD_FILE,
                              "a banner must start with %%%%MatrixMarket; if this is an edge list, "
                              "give format=edges");
    }
    if (!take_choice(head, &line, "matrix vector", &object) ||
        !take_choice(head, &line, "coordinate array", &layout) ||
        !take_choice(head, &line, "real double integer unsigned-integer pattern complex",
                     &values) ||
        !take_choice(head, &line, "general symmetric skew-symmetric hermitian", &symmetry)) {
        return false;
    }
    if (field_is(object, "vector")) {
        return scanner_refuse(head, STATUS_INVALID,
                              "the file holds a vector, not a matrix; save it as a matrix of one "
                              "column, or upload it as a vector in JSON or .npy");
    }
    banner->is_array = field_is(layout, "array");
    banner->values = field_is(values, "pattern")             ? VALUES_PATTERN
                     : field_is(values, "complex")           ? VALUES_COMPLEX
                     : field_is_among(values, "real double") ? VALUES_REAL
                                                             : VALUES_INTEGER;
    bool is_hermitian = field_is(symmetry, "hermitian") && banner->values == VALUES_COMPLEX;
    banner->symmetry = field_is(symmetry, "general")          ? GENERAL
                       : field_is(symmetry, "skew-symmetric") ? SKEW
                       : is_hermitian                         ? HERMITIAN
                                                              : SYMMETRIC;
    bool is_unsigned = keeps_type && field_is(values, "unsigned-integer");
    banner->type = is_unsigned ? TYPE_UINT64 : FIELD_TYPES[banner->values];
    if (banner->is_array && banner->values == VALUES_PATTERN) {
        return scanner_refuse(head, STATUS_BAD_FILE,
                              "an array cannot be a pattern; use coordinate");
    }
    return !keeps_type || read_type_line(*head, banner);
}
