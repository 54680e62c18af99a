#include "engine/cpu/support/shortlist.h"

static bool is_worse(const Shortlist *list, uint64_t a, uint64_t b) {
    return list->keys[a] != list->keys[b] ? list->keys[a] > list->keys[b]
                                          : list->slots[a] > list->slots[b];
}

static void swap_items(uint64_t *items, uint64_t a, uint64_t b) {
    uint64_t item = items[a];
    items[a] = items[b];
    items[b] = item;
}

static void sift_down(Shortlist *list, uint64_t parent) {
    for (uint64_t child = 2 * parent + 1; child < list->count; child = 2 * parent + 1) {
        child += child + 1 < list->count && is_worse(list, child + 1, child);
        if (!is_worse(list, child, parent)) {
            return;
        }
        swap_items(list->keys, parent, child);
        swap_items(list->slots, parent, child);
        parent = child;
    }
}

void shortlist_fill(Shortlist list, const View *view, Span span, bool ascending, Pacer *pacer) {
    uint64_t slot = span.begin;
    for (uint64_t filled = 0; filled < list.count; slot++) {
        list.keys[filled] = scalar_sort_key(view_value(view, slot), ascending);
        list.slots[filled] = slot;
        filled += view_present(view, slot);
    }
    if (list.count == 0 || slot == span.end) {
        return;
    }
    for (uint64_t parent = list.count / 2; parent > 0; parent--) {
        sift_down(&list, parent - 1);
    }
    for (; slot < span.end && pacer_continues(pacer, 1); slot++) {
        uint64_t key = scalar_sort_key(view_value(view, slot), ascending);
        if (key < list.keys[0] && view_present(view, slot)) {
            list.keys[0] = key;
            list.slots[0] = slot;
            sift_down(&list, 0);
        }
    }
}

void shortlist_mark(Shortlist list, const View *view, Span span, bool ascending, Pacer *pacer,
                    uint8_t *is_best) {
    shortlist_fill(list, view, span, ascending, pacer);
    memset(is_best + span.begin, 0, span.end - span.begin);
    for (uint64_t i = 0; i < list.count; i++) {
        is_best[list.slots[i]] = 1;
    }
}
