#include "engine/call/columns.h"

#include <stdio.h>

ColumnNames column_names(const Table *table) {
    static const char MORE[] = " and more";
    ColumnNames names = {"the table has"};
    for (int column = 0; column < table->column_count; column++) {
        const char *name = table->schema[column].name;
        size_t length = strlen(names.text);
        size_t room = sizeof names.text - length;
        if (strlen(name) + sizeof ", ''" + sizeof MORE > room) {
            snprintf(names.text + length, room, "%s", column > 0 ? MORE : " other names");
            break;
        }
        snprintf(names.text + length, room, "%s '%.240s'", column > 0 ? "," : "", name);
    }
    return names;
}
