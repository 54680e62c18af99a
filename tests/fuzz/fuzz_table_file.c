/* A table's upload: a line of load options, and then a CSV file, packed or not. */
#include "engine/graph/change.h"
#include "proto/request/table.h"
#include "tests/fuzz/harness.h"

enum { MOST_UNPACKED_BYTES = 1 << 15 };

/* Other names may look like a comment or another format, and a single column has no marked header.
 */
static bool has_plain_names(const Table *table) {
    for (int column = 0; column < table->column_count; column++) {
        const char *name = table->schema[column].name;
        if (name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_")] != '\0') {
            return false;
        }
    }
    return table->column_count > 1;
}

/* A table's CSV reads back as the same rows, which can be appended to it. */
static void require_own_rows_append(Run *run, const Graph *holder) {
    SCOPED_TEXT file = {0};
    SCOPED_TEXT again = {0};
    export_rows(run, holder, EXPORT_CSV, &file);
    if (file.length > MAX_LINE_BYTES || !has_plain_names(holder->table)) {
        return;
    }
    FuzzBytes bytes = {(const uint8_t *)file.data, file.length};
    TableOptions options = table_load_defaults();
    options.like = holder->table;
    SCOPED_CHANGE change = {.added = table_load(run, source_of(&bytes), &options)};
    REQUIRE_SAYING(change.added != NULL, run->error.message);
    export_rows(run, change.added, EXPORT_CSV, &again);
    REQUIRE(again.length == file.length && memcmp(again.data, file.data, file.length) == 0);
    Graph *doubled = change_apply(run, holder, &change);
    REQUIRE(doubled && doubled->table->rows == 2 * holder->table->rows);
    examine(run, doubled);
}

void fuzz(Run *run, FuzzBytes input) {
    json_t *query = take_query(&input);
    CLEANUP(request_free) Request request = request_on(run);
    TableRequest parsed;
    Graph *holder = NULL;
    if (read_table_query(&request, query, &parsed)) {
        parsed.options.file.max_unpacked_bytes = MOST_UNPACKED_BYTES;
        holder = table_load(run, source_of(&input), &parsed.options);
    }
    if (holder) {
        require_own_rows_append(run, holder);
    }
    examine(run, holder);
    json_decref(query);
}
