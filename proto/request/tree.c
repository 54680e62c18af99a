/* jansson's allocator hooks only count, since it does not survive every refused allocation. The
 * budget is asked between pieces of the text, and a refusal ends the text there. */
#include "proto/request/tree.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>

#include "engine/base/integer.h"

typedef struct {
    Engine *engine;
    const char *text;
    size_t length;
    uint64_t tree_bytes;
    Charge *charge;
    Error *error;
    bool is_refused;
} TreeParse;

static _Thread_local TreeParse *current;

static size_t taken_bytes(void *memory) {
    return memory ? malloc_usable_size(memory) + sizeof(size_t) : 0;
}

static void *allocate_counted(size_t bytes) {
    void *memory = malloc(bytes);
    if (current) {
        current->tree_bytes += taken_bytes(memory);
    }
    return memory;
}

static void free_counted(void *memory) {
    if (current) {
        current->tree_bytes -= taken_bytes(memory);
    }
    free(memory);
}

__attribute__((constructor)) static void install_hooks(void) {
    json_set_alloc_funcs(allocate_counted, free_counted);
}

static bool charge_tree(TreeParse *parse) {
    parse->is_refused = parse->is_refused ||
                        !charge_set(parse->charge, parse->engine, parse->tree_bytes, parse->error);
    return !parse->is_refused;
}

static size_t read_piece(void *destination, size_t capacity, void *context) {
    TreeParse *parse = context;
    size_t count = charge_tree(parse) ? min_u64(capacity, parse->length) : 0;
    memcpy(destination, parse->text, count);
    parse->text += count;
    parse->length -= count;
    return count;
}

json_t *tree_parse(Engine *engine, const char *text, size_t length, Charge *charge,
                   json_error_t *problem, Error *error) {
    TreeParse parse = {engine, text, length, .charge = charge, .error = error};
    current = &parse;
    json_t *tree =
        json_load_callback(read_piece, &parse, JSON_REJECT_DUPLICATES | JSON_DECODE_ANY, problem);
    current = NULL;
    if (tree && charge_tree(&parse)) {
        return tree;
    }
    json_decref(tree);
    charge_free(charge);
    return NULL;
}
