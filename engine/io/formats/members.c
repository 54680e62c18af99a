#include "engine/io/formats/members.h"

#include "engine/io/text/scanner.h"

static TextField last_part(const char *path, size_t length, char separator) {
    const char *mark = memrchr(path, separator, length);
    const char *start = mark ? mark + 1 : path;
    return (TextField){(char *)start, (uint32_t)(path + length - start), BARE};
}

/* SuiteSparse keeps the matrix in NAME/NAME.mtx, beside others such as NAME/NAME_b.mtx. */
static bool is_named_as_folder(const char *path, TextField name, TextField extension) {
    if (name.text == path || extension.length == name.length) {
        return false;
    }
    TextField folder = last_part(path, name.text - path - 1, '/');
    return fields_equal(folder, (TextField){name.text, name.length - extension.length - 1, BARE});
}

static bool is_beside_the_point(const char *path, TextField name, TextField extension) {
    static const char *const PREFIXES[] = {".",       "readme", "license", "licence",
                                           "copying", "meta.",  "ent.",    "rel."};
    for (size_t i = 0; i < COUNT_OF(PREFIXES); i++) {
        if (field_starts_with(name, PREFIXES[i])) {
            return true;
        }
    }
    return strstr(path, "__MACOSX/") ||
           field_is_among(extension, "md html pdf png jpg json xml bib properties db ini");
}

/* Graphalytics keeps NAME.v and NAME.properties beside NAME.e. */
static MemberKind kind_beside_edges(TextField extension) {
    return field_is(extension, "v")            ? MEMBER_VERTICES
           : field_is(extension, "properties") ? MEMBER_PROPERTIES
                                               : MEMBER_OTHER;
}

static bool is_beside(TextField name, TextField extension, const char *edges_path) {
    TextField edges = last_part(edges_path, strlen(edges_path), '/');
    uint32_t stem = name.length - extension.length;
    return field_is(last_part(edges.text, edges.length, '.'), "e") && stem == edges.length - 1 &&
           memcmp(name.text, edges.text, stem) == 0;
}

MemberKind member_kind(const char *path, const char *wanted) {
    TextField name = last_part(path, strlen(path), '/');
    TextField extension = last_part(name.text, name.length, '.');
    if (wanted) {
        bool is_wanted = strcmp(path, wanted) == 0 || strcmp(name.text, wanted) == 0;
        return is_wanted                            ? MEMBER_MAIN
               : is_beside(name, extension, wanted) ? kind_beside_edges(extension)
                                                    : MEMBER_OTHER;
    }
    if (field_is_among(name, "[Content_Types].xml workbook.xml content.xml")) {
        return MEMBER_WORKBOOK;
    }
    if (field_starts_with(name, "out.")) {
        return MEMBER_MAIN;
    }
    if (kind_beside_edges(extension) == MEMBER_PROPERTIES && name.text[0] != '.') {
        return MEMBER_PROPERTIES;
    }
    if (is_beside_the_point(path, name, extension)) {
        return MEMBER_OTHER;
    }
    if (field_is(extension, "e") ||
        (field_is(extension, "mtx") && is_named_as_folder(path, name, extension))) {
        return MEMBER_MAIN;
    }
    return field_is(extension, "v") ? MEMBER_VERTICES : MEMBER_CANDIDATE;
}
