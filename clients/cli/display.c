#include "clients/cli/display.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>

enum { MAX_COLUMNS = 12, BAR_WIDTH = 30 };

static char *escape_controls(const char *text, size_t length) {
    char *escaped = allocated(malloc(4 * length + 1));
    char *end = escaped;
    const unsigned char *bytes = (const unsigned char *)text;
    for (size_t i = 0; i < length; i++) {
        bool starts_c1_control = bytes[i] == 0xc2 && bytes[i + 1] < 0xa0;
        i += starts_c1_control;
        if (starts_c1_control || bytes[i] < ' ' || bytes[i] == 0x7f) {
            end += sprintf(end, "\\x%02x", bytes[i]);
        } else {
            *end++ = text[i];
        }
    }
    *end = '\0';
    return escaped;
}

static char *display_plain(const json_t *value) {
    if (!value || json_is_null(value)) {
        return allocated(strdup(""));
    }
    if (json_is_string(value)) {
        return escape_controls(json_string_value(value), json_string_length(value));
    }
    SCOPED_TEXT *dumped = allocated(json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(12)));
    return escape_controls(dumped, strlen(dumped));
}

char *display_text(const json_t *value) {
    if (!json_object_get(value, "im")) {
        return display_plain(value);
    }
    SCOPED_TEXT *real = display_plain(json_object_get(value, "re"));
    SCOPED_TEXT *imaginary = display_plain(json_object_get(value, "im"));
    return format_text("%s%s%si", real, imaginary[0] == '-' ? "" : "+", imaginary);
}

json_t *display_bytes(const json_t *number) {
    static const char *const UNITS[] = {"B", "KiB", "MiB", "GiB", "TiB", NULL};
    double bytes = json_number_value(number);
    int unit = 0;
    for (; bytes >= 1024 && UNITS[unit + 1]; unit++) {
        bytes /= 1024;
    }
    return json_sprintf("%.*f %s", unit > 0, bytes, UNITS[unit]);
}

json_t *pick_cells(const json_t *object, const char *const *keys) {
    json_t *row = json_array();
    for (; *keys; keys++) {
        json_t *value = json_object_get(object, *keys);
        json_array_append(row, value ? value : json_null());
    }
    return row;
}

static int screen_width(const char *text) {
    size_t length = strlen(text);
    wchar_t *wide = allocated(calloc(length + 1, sizeof *wide));
    int width = mbstowcs(wide, text, length) == (size_t)-1 ? -1 : wcswidth(wide, length);
    free(wide);
    return width < 0 ? (int)length : width;
}

static void widen_columns(const json_t *row, int *widths) {
    for (size_t column = 0; column < json_array_size(row); column++) {
        SCOPED_TEXT *text = display_text(json_array_get(row, column));
        int width = screen_width(text);
        widths[column] = width > widths[column] ? width : widths[column];
    }
}

static void print_row(const json_t *row, const int *widths, bool aligned) {
    for (size_t column = 0; column < json_array_size(row); column++) {
        SCOPED_TEXT *text = display_text(json_array_get(row, column));
        if (column + 1 == json_array_size(row)) {
            printf("%s\n", text);
        } else if (aligned) {
            printf("%s%*s", text, widths[column] - screen_width(text) + 2, "");
        } else {
            printf("%s\t", text);
        }
    }
}

void print_table(json_t *rows) {
    int widths[MAX_COLUMNS] = {0};
    bool aligned = isatty(STDOUT_FILENO);
    for (size_t i = 0; aligned && i < json_array_size(rows); i++) {
        widen_columns(json_array_get(rows, i), widths);
    }
    for (size_t i = 0; i < json_array_size(rows); i++) {
        print_row(json_array_get(rows, i), widths, aligned);
    }
    json_decref(rows);
    fflush(stdout);
}

static void add_fields(json_t *rows, const char *prefix, json_t *object) {
    const char *key;
    json_t *value;
    json_object_foreach(object, key, value) {
        if (json_is_object(value)) {
            SCOPED_TEXT *inner = format_text("%s%s.", prefix, key);
            add_fields(rows, inner, value);
        } else {
            json_array_append_new(rows, json_pack("[s+O]", prefix, key, value));
        }
    }
}

void print_object(json_t *object) {
    json_t *rows = json_array();
    add_fields(rows, "", object);
    print_table(rows);
}

void print_warnings(const json_t *owner) {
    json_t *warnings = json_object_get(owner, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++) {
        SCOPED_TEXT *warning = display_text(json_array_get(warnings, i));
        fprintf(stderr, "warning: %s\n", warning);
    }
}

void print_resident(const json_t *items) {
    if (json_array_size(items) == 0) {
        return;
    }
    json_t *table = json_pack("[[sssss]]", "DEVICE", "GRAPH", "COMPONENT", "PINNED", "SIZE");
    for (size_t i = 0; i < json_array_size(items); i++) {
        json_t *item = json_array_get(items, i);
        json_t *row = pick_cells(item, NAMES("device", "graph", "component", "pinned"));
        json_array_append_new(row, display_bytes(json_object_get(item, "bytes")));
        json_array_append_new(table, row);
    }
    putchar('\n');
    print_table(table);
}

void show_progress(const char *label, double fraction) {
    if (!isatty(STDERR_FILENO)) {
        return;
    }
    if (fraction < 0) {
        fprintf(stderr, "\r%s\033[K", label);
        return;
    }
    char bar[BAR_WIDTH + 1] = {0};
    for (int i = 0; i < BAR_WIDTH; i++) {
        bar[i] = i + 1 <= fraction * BAR_WIDTH ? '#' : '.';
    }
    fprintf(stderr, "\r[%s] %3.0f%%  %s\033[K", bar, 100 * fraction, label);
}

void clear_progress(void) {
    show_progress("", -1);
}
