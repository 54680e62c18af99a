/* Files that are sent by mistake. As edge lists they would be refused for the wrong reason, or
 * would load as nonsense. */
#include "engine/io/formats/formats.h"

typedef struct {
    const char *opening;
    const char *complaint;
} Foreign;

static const char IS_JSON[] = "JSON; send `edges` to POST /v1/graphs, or save it as CSV";
static const char IS_MARKUP[] = "XML or a web page; check the download, or save it as CSV";
static const char IS_OTHER[] = "GML, DOT or Pajek; save it as CSV or Matrix Market";

static const Foreign FOREIGN[] = {
    {"{\"", IS_JSON},
    {"[{", IS_JSON},
    {"[[", IS_JSON},
    {"<?xml", IS_MARKUP},
    {"<!DOCTYPE", IS_MARKUP},
    {"<html", IS_MARKUP},
    {"<graphml", IS_MARKUP},
    {"graph [", IS_OTHER},
    {"graph {", IS_OTHER},
    {"digraph ", IS_OTHER},
    {"*Vertices", IS_OTHER},
    {"version https://git-lfs", "a Git LFS pointer; fetch the file with `git lfs pull`"},
};

static const char *complaint_about(Scanner head) {
    Field line;
    if (!scanner_next_line(&head, &line)) {
        return NULL;
    }
    for (size_t i = 0; i < COUNT_OF(FOREIGN); i++) {
        if (field_starts_with(line, FOREIGN[i].opening)) {
            return FOREIGN[i].complaint;
        }
    }
    if (field_is_among(line, "{ [")) {
        return IS_JSON;
    }
    bool is_form =
        scanner_next_line(&head, &line) && field_starts_with(line, "Content-Disposition:");
    return is_form ? "a form; send the file itself as the body, as `curl -T` does" : NULL;
}

bool check_not_foreign(Scanner *head) {
    const char *complaint = complaint_about(*head);
    return !complaint ||
           scanner_refuse(head, STATUS_BAD_FILE,
                          "the file looks like %s. If it is an edge list, give format=edges",
                          complaint);
}
