/* Prints the C source of daemon/process/assets.h's table, for the files named on the command line.
 * NAME.yaml is embedded as NAME.json. */
#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <yaml.h>

static void stop(const char *path, const char *cause) {
    fprintf(stderr, "%s: %s\n", path, cause);
    exit(EXIT_FAILURE);
}

/* An unquoted scalar that JSON can read is a number, a bool or null. */
static json_t *convert_scalar(const yaml_node_t *node) {
    const char *text = (const char *)node->data.scalar.value;
    bool is_plain = node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    json_t *value = is_plain ? json_loads(text, JSON_DECODE_ANY, NULL) : NULL;
    return value ? value : json_string(text);
}

/* YAML's merge key takes a mapping, or a list of them. */
static void merge(json_t *object, json_t *from) {
    json_object_update_missing(object, from);
    for (size_t i = 0; i < json_array_size(from); i++) {
        json_object_update_missing(object, json_array_get(from, i));
    }
}

static json_t *convert(yaml_document_t *document, const yaml_node_t *node) {
    if (node->type == YAML_SCALAR_NODE) {
        return convert_scalar(node);
    }
    if (node->type == YAML_SEQUENCE_NODE) {
        json_t *array = json_array();
        for (const yaml_node_item_t *item = node->data.sequence.items.start;
             item < node->data.sequence.items.top; item++) {
            json_array_append_new(array,
                                  convert(document, yaml_document_get_node(document, *item)));
        }
        return array;
    }
    json_t *object = json_object();
    for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
         pair < node->data.mapping.pairs.top; pair++) {
        const char *key = (char *)yaml_document_get_node(document, pair->key)->data.scalar.value;
        json_t *value = convert(document, yaml_document_get_node(document, pair->value));
        if (strcmp(key, "<<") == 0) {
            merge(object, value);
        } else {
            json_object_set(object, key, value);
        }
        json_decref(value);
    }
    return object;
}

/* Closes the file, and returns a temporary one with its JSON. */
static FILE *yaml_to_json(FILE *file, const char *path) {
    yaml_parser_t parser;
    yaml_document_t document;
    yaml_parser_initialize(&parser);
    yaml_parser_set_input_file(&parser, file);
    if (!yaml_parser_load(&parser, &document)) {
        fprintf(stderr, "line %zu of ", parser.problem_mark.line + 1);
        stop(path, parser.problem);
    }
    json_t *json = convert(&document, yaml_document_get_root_node(&document));
    FILE *converted = tmpfile();
    if (!converted || json_dumpf(json, converted, JSON_COMPACT | JSON_REAL_PRECISION(15)) != 0) {
        stop(path, "cannot write its JSON");
    }
    rewind(converted);
    json_decref(json);
    yaml_document_delete(&document);
    yaml_parser_delete(&parser);
    fclose(file);
    return converted;
}

static void print_asset(const char *path) {
    FILE *file = fopen(path, "rb");
    if (!file) {
        stop(path, "cannot be read");
    }
    const char *name = basename(path);
    const char *suffix = strstr(name, ".yaml");
    if (suffix) {
        printf("    {\"%.*s.json\", \"", (int)(suffix - name), name);
        file = yaml_to_json(file, path);
    } else {
        printf("    {\"%s\", \"", name);
    }
    size_t length = 0;
    for (int byte = fgetc(file); byte != EOF; byte = fgetc(file)) {
        printf("%s\\%03o", length++ % 24 == 0 ? "\"\n\"" : "", byte);
    }
    printf("\", %zu},\n", length);
    fclose(file);
}

int main(int argc, char **argv) {
    puts("#include \"daemon/process/assets.h\"\n\nconst Asset ASSETS[] = {");
    for (int i = 1; i < argc; i++) {
        print_asset(argv[i]);
    }
    puts("    {0},\n};");
    return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
