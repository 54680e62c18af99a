/* Files that are sent by mistake. As edge lists they would be refused for the wrong reason, or
 * would load as nonsense. */
#include "engine/io/formats/formats.h"

typedef struct {
    const char *opening;
    const char *complaint;
    bool only_first; /* Further down, a line that opens so may be an edge. */
} Foreign;

#define SAVE_IT "; save it as CSV or Matrix Market"

static const char IS_JSON[] = "JSON; send `edges` to POST /v1/graphs, or save it as CSV";
static const char IS_MARKUP[] = "XML or a web page; check the download, or save it as CSV";
static const char IS_GML[] = "GML" SAVE_IT;
static const char IS_DOT[] = "DOT" SAVE_IT;
static const char IS_PAJEK[] = "Pajek" SAVE_IT;

static const Foreign FOREIGN[] = {
    {"{\"", IS_JSON, true},
    {"{ \"", IS_JSON, true},
    {"[{", IS_JSON, true},
    {"[[", IS_JSON, true},
    {"<?xml", IS_MARKUP, false},
    {"<!DOCTYPE", IS_MARKUP, false},
    {"<html", IS_MARKUP, true},
    {"<graphml", IS_MARKUP, true},
    {"<gexf", IS_MARKUP, true},
    {"Creator \"", IS_GML, true},
    {"graph [", IS_GML, false},
    {"graph[", IS_GML, true},
    {"digraph ", IS_DOT, true},
    {"*Network", IS_PAJEK, true},
    {"*Vertices", IS_PAJEK, false},
    {"nodedef>", "GDF" SAVE_IT, false},
    {"LEDA.GRAPH", "LEDA" SAVE_IT, false},
    {"(tlp ", "Tulip" SAVE_IT, false},
    {"dl n=", "UCINET's DL" SAVE_IT, true},
    {"dl n =", "UCINET's DL" SAVE_IT, true},
    {"Content-Disposition:", "a form; send the file itself as the body, as `curl -T` does", false},
    {"version https://git-lfs", "a Git LFS pointer; fetch the file with `git lfs pull`", true},
};

static const char *complaint_about(TextField line, TextField previous) {
    bool is_first = previous.length == 0;
    for (size_t i = 0; i < COUNT_OF(FOREIGN); i++) {
        if ((is_first || !FOREIGN[i].only_first) && field_starts_with(line, FOREIGN[i].opening)) {
            return FOREIGN[i].complaint;
        }
    }
    if (field_is(previous, "graph") && field_is_among(line, "[ {")) {
        return field_is(line, "[") ? IS_GML : IS_DOT;
    }
    if (line.text[line.length - 1] == '{' &&
        (field_starts_with(line, "graph") || field_starts_with(line, "digraph") ||
         field_starts_with(line, "strict "))) {
        return IS_DOT;
    }
    if (is_first && field_is(line, "dl")) {
        return "UCINET's DL" SAVE_IT;
    }
    return is_first && field_is_among(line, "{ [") ? IS_JSON : NULL;
}

bool check_not_foreign(Scanner *head) {
    Scanner scanner = *head;
    TextField previous = {.text = ""};
    TextField line;
    for (int lines = 0; lines <= MAX_TITLE_LINES && scanner_next_line(&scanner, &line);) {
        if (line.length == 0 || strchr("#%/", line.text[0])) {
            continue;
        }
        const char *complaint = complaint_about(line, previous);
        if (complaint) {
            return scanner_refuse(head, STATUS_BAD_FILE, "the file looks like %s", complaint);
        }
        previous = line;
        lines++;
    }
    return true;
}

static const Foreign BINARY[] = {
    {"PAR1", "Parquet", true},
    {"ARROW1", "Arrow or Feather", true},
    {"PARE", "encrypted Parquet", true},
    {"FEA1", "version 1 of Feather", true},
    {"\x89HDF", "HDF5", true},
    {"MATLAB ", "a MATLAB file", true},
    {"SQLite format", "an SQLite database", true},
    {"\xd0\xcf\x11\xe0", "a spreadsheet workbook", true},
    {"\x80\x02", "a Python pickle", true},
    {"\x80\x03", "a Python pickle", true},
    {"\x80\x04", "a Python pickle", true},
    {"\x80\x05", "a Python pickle", true},
    {"7z\xbc\xaf", "a 7-Zip archive", true},
    {"Rar!", "a RAR archive", true},
    {"\x04\x22\x4d\x18", "LZ4", true},
    {"\x93NUMPY", "a NumPy array", true},
};

/* Text has no null, and at most a couple of other control characters, as delimiters. */
static bool is_binary(const char *bytes, size_t length) {
    uint32_t controls = 0;
    for (size_t i = 0; i < length; i++) {
        unsigned char byte = bytes[i];
        controls |= byte < ' ' && (byte < '\t' || byte > '\r') ? 1U << byte : 0;
    }
    return (controls & 1) || __builtin_popcount(controls) > 2;
}

/* Whether the bytes are ASCII in 16-bit units, with the character at this offset in each. */
static bool is_wide_ascii(const char *bytes, size_t length, size_t offset) {
    size_t ascii = 0;
    for (size_t i = 0; i + 1 < length; i += 2) {
        char character = bytes[i + offset];
        ascii += bytes[i + 1 - offset] == 0 &&
                 ((character >= ' ' && character <= '~') || character == '\n' ||
                  character == '\r' || character == '\t');
    }
    return ascii > 0 && 10 * ascii >= 9 * (length / 2);
}

static const char *wide_encoding(const char *bytes, size_t length) {
    if (length >= 4 &&
        (memcmp(bytes, "\xff\xfe\0\0", 4) == 0 || memcmp(bytes, "\0\0\xfe\xff", 4) == 0)) {
        return "utf-32";
    }
    if (length >= 2 && (memcmp(bytes, "\xff\xfe", 2) == 0 || memcmp(bytes, "\xfe\xff", 2) == 0)) {
        return "utf-16";
    }
    return is_wide_ascii(bytes, length, 0)   ? "utf-16le"
           : is_wide_ascii(bytes, length, 1) ? "utf-16be"
                                             : NULL;
}

bool check_not_binary(Scanner *head, const char *bytes, size_t length) {
    if (!is_binary(bytes, length)) {
        return true;
    }
    const char *encoding = wide_encoding(bytes, length);
    if (encoding) {
        return scanner_refuse(
            head, STATUS_BAD_FILE,
            "the file is not UTF-8 text; give its `encoding`, which looks like %s", encoding);
    }
    const char *kind = NULL;
    for (size_t i = 0; i < COUNT_OF(BINARY); i++) {
        if (field_starts_with((TextField){(char *)bytes, length, BARE}, BINARY[i].opening)) {
            kind = BINARY[i].complaint;
        }
    }
    return scanner_refuse(
        head, STATUS_BAD_FILE,
        "the file is binary, not text%s%s; save the graph as CSV, Parquet, Matrix Market "
        "or SciPy's .npz",
        kind ? ", and looks like " : "", kind ? kind : "");
}
