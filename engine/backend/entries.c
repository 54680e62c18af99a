#include "engine/backend/backend.h"
#include "engine/device/memory.h"

bool entries_allocate(Run *run, Entries *entries, uint64_t count, Type type) {
    *entries = (Entries){.count = count, .type = type};
    entries->rows = memory_allocate(run, count, sizeof *entries->rows);
    entries->cols = memory_allocate(run, count, sizeof *entries->cols);
    entries->values = memory_allocate(run, count, type_size(type));
    if (!entries->rows || !entries->cols || !entries->values) {
        entries_free(entries);
        return false;
    }
    return true;
}

void entries_free(Entries *entries) {
    memory_free(entries->rows);
    memory_free(entries->cols);
    memory_free(entries->values);
    for (int i = 0; i < MAX_EXTRA_COLUMNS; i++) {
        memory_free(entries->extras[i]);
    }
    *entries = (Entries){0};
}
