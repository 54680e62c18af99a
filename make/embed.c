/* Prints the C source of daemon/process/assets.h's table, for the files named on the command line.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void stop(const char *path, const char *cause) {
    fprintf(stderr, "%s: %s\n", path, cause);
    exit(EXIT_FAILURE);
}

static void print_asset(const char *path) {
    FILE *file = fopen(path, "rb");
    if (!file) {
        stop(path, "cannot be read");
    }
    printf("    {\"%s\", \"", basename(path));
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
