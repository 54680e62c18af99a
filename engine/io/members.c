#include "engine/io/members.h"

#include "engine/io/text/scanner.h"

static Field last_part(const char *path, size_t length, char separator) {
    const char *mark = memrchr(path, separator, length);
    const char *start = mark ? mark + 1 : path;
    return (Field){(char *)start, (uint32_t)(path + length - start), BARE};
}

/* SuiteSparse keeps the matrix in NAME/NAME.mtx, beside others such as NAME/NAME_b.mtx. */
static bool is_named_as_folder(const char *path, Field name, Field extension) {
    if (name.text == path || extension.length == name.length) {
        return false;
    }
    Field folder = last_part(path, name.text - path - 1, '/');
    return fields_equal(folder, (Field){name.text, name.length - extension.length - 1, BARE});
}

static bool is_beside_the_point(const char *path, Field name, Field extension) {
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

/* Graphalytics keeps NAME.v beside NAME.e. */
static bool lists_vertices_of(Field name, const char *path) {
    Field edges = last_part(path, strlen(path), '/');
    return field_is(last_part(name.text, name.length, '.'), "v") &&
           field_is(last_part(edges.text, edges.length, '.'), "e") && name.length == edges.length &&
           memcmp(name.text, edges.text, name.length - 1) == 0;
}

MemberKind member_kind(const char *path, const char *wanted) {
    Field name = last_part(path, strlen(path), '/');
    Field extension = last_part(name.text, name.length, '.');
    if (wanted) {
        bool is_wanted = strcmp(path, wanted) == 0 || strcmp(name.text, wanted) == 0;
        return is_wanted                         ? MEMBER_MAIN
               : lists_vertices_of(name, wanted) ? MEMBER_VERTICES
                                                 : MEMBER_OTHER;
    }
    if (field_is_among(name, "[Content_Types].xml workbook.xml content.xml")) {
        return MEMBER_WORKBOOK;
    }
    if (field_starts_with(name, "out.")) {
        return MEMBER_MAIN;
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
