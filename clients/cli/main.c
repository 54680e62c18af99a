/* sparsectl: reads the command line, and runs one command against a daemon. */
#include <curl/curl.h>
#include <errno.h>
#include <getopt.h>
#include <jansson.h>
#include <locale.h>
#include <string.h>

#include "clients/cli/commands.h"

#define DEFAULT_URL "http://127.0.0.1:7070"

enum { TAKES_FIELDS = 1, TAKES_OUTPUT = 2, TAKES_DETACH = 4 };

typedef struct {
    const char *name;
    ExitCode (*run)(const Invocation *invocation);
    int required_operands;
    int optional_operands;
    unsigned takes;
    const char *usage;
    const char *summary;
} Command;

static const Command COMMANDS[] = {
    {"load", command_load, 2, 0, TAKES_FIELDS, "NAME FILE [OPTION=VALUE...]",
     "Load a graph; - is standard input"},
    {"load-table", command_load_table, 2, 0, TAKES_FIELDS, "NAME FILE [OPTION=VALUE...]",
     "Load a table"},
    {"append", command_append, 2, 0, TAKES_FIELDS, "NAME FILE [OPTION=VALUE...]",
     "Add a file to a graph or a table"},
    {"generate", command_generate, 2, 0, TAKES_FIELDS, "NAME KIND [FIELD=VALUE...]",
     "Make a synthetic graph"},
    {"list", command_list, 0, 0, 0, "", "List the graphs"},
    {"tables", command_tables, 0, 0, 0, "", "List the tables"},
    {"describe", command_describe, 1, 0, 0, "NAME", "Show a graph or a table"},
    {"export", command_export, 1, 0, TAKES_FIELDS | TAKES_OUTPUT, "NAME [OPTION=VALUE...]",
     "Write a graph or a table"},
    {"prefetch", command_prefetch, 1, 0, TAKES_FIELDS, "NAME [FIELD=VALUE...]",
     "Move a graph to a device now"},
    {"delete", command_delete, 1, 0, 0, "NAME", "Delete a graph or a table"},
    {"ops", command_ops, 0, 1, 0, "[OP]", "List the daemon's operations, or one's fields"},
    {"run", command_run, 1, 1, TAKES_FIELDS | TAKES_OUTPUT | TAKES_DETACH,
     "OP [GRAPH] [FIELD=VALUE...]", "Run a job; Ctrl-C cancels it"},
    {"explain", command_explain, 1, 1, TAKES_FIELDS, "OP [GRAPH] [FIELD=VALUE...]",
     "Say where a job would run"},
    {"jobs", command_jobs, 0, 0, 0, "", "List the jobs"},
    {"watch", command_watch, 1, 0, TAKES_OUTPUT, "JOB", "Follow a job to its end"},
    {"result", command_result, 1, 0, TAKES_FIELDS | TAKES_OUTPUT, "JOB [OPTION=VALUE...]",
     "Write a job's whole result"},
    {"cancel", command_cancel, 1, 0, 0, "JOB", "Cancel a job, or forget a finished one"},
    {"devices", command_devices, 0, 0, 0, "", "Show the devices and what they hold"},
    {"ready", command_ready, 0, 0, 0, "", "Exit with 0 if the daemon takes jobs"},
    {0},
};

static const char HELP_ENDING[] =
    "\nOptions:\n"
    "  --url URL          The daemon (SPARSED_URL; default " DEFAULT_URL ")\n"
    "  --token-file FILE  Holds the bearer token (or put the token in SPARSED_TOKEN)\n"
    "  --cacert FILE      Certificates to trust for https (SPARSED_CACERT)\n"
    "  --json             Print the daemon's JSON in place of tables\n"
    "  -o, --output FILE  Write the whole result or graph in the format of its suffix:\n"
    "                     .csv, .tsv, .json, .ndjson, .mtx, .npy, .npz, .parquet or .arrow\n"
    "  --detach           Print the job's id, and leave it running\n"
    "  -h, --help, --version\n"
    "\nFields and options are the HTTP API's, under the same names:\n"
    "  sparsectl load fb facebook_combined.txt.gz directed=false\n"
    "  sparsectl run spmv fb x=1 top=5\n"
    "  sparsectl run mxm a=fb b=fb mask=fb semiring=plus_pair -o common.csv\n"
    "  sparsectl run spmv a='{\"graph\":\"fb\",\"transpose\":true}' x=1 vertices=0,107\n"
    "  sparsectl run spmv fb x=@x.npy keep=false -o y.npy\n"
    "  sparsectl run mxm a=fb b=fb semiring=plus_pair vertices=107 top=10 keep=false\n"
    "  sparsectl run project payments source=from target=to where='amount > 100' store=big\n"
    "  sparsectl run program cg.json args='{\"tolerance\":1e-20}' b=@b.npy -o x.npy\n"
    "\nA program's file stands where a graph would; - is standard input.\n"
    "\nExit status: 0 done, 1 refused or failed, 2 wrong usage, 3 daemon unreachable or busy,\n"
    "4 no such name or job, 5 token missing or not enough, 130 cancelled.\n";

static void print_help(FILE *stream) {
    fputs("Usage: sparsectl COMMAND [ARGUMENT...] [--OPTION...]\n\nCommands:\n", stream);
    for (const Command *command = COMMANDS; command->name; command++) {
        fprintf(stream, "  %-10s %-28s %s\n", command->name, command->usage, command->summary);
    }
    fputs(HELP_ENDING, stream);
}

static const char *setting(const char *variable, const char *standard) {
    const char *value = getenv(variable);
    return value && value[0] ? value : standard;
}

static char *read_token(const char *path) {
    FILE *file = fopen(path, "r");
    if (!file) {
        quit(EXIT_USAGE, "cannot read %s: %s", path, strerror(errno));
    }
    char *token = NULL;
    int words = fscanf(file, "%ms", &token);
    fclose(file);
    if (words != 1) {
        quit(EXIT_USAGE, "%s holds no token", path);
    }
    return token;
}

/* Returns the token file's path, if one is given. */
static const char *read_options(int count, char **arguments, Invocation *invocation) {
    static const struct option OPTIONS[] = {
        {"url", required_argument, NULL, 'u'},
        {"token-file", required_argument, NULL, 't'},
        {"cacert", required_argument, NULL, 'c'},
        {"output", required_argument, NULL, 'o'},
        {"json", no_argument, NULL, 'j'},
        {"detach", no_argument, NULL, 'd'},
        {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'v'},
        {0},
    };
    const char *token_file = NULL;
    for (int option; (option = getopt_long(count, arguments, "ho:", OPTIONS, NULL)) != -1;) {
        switch (option) {
        case 'u':
            invocation->url = optarg[0] ? optarg : invocation->url;
            break;
        case 't':
            token_file = optarg;
            break;
        case 'c':
            invocation->certificates = optarg;
            break;
        case 'o':
            invocation->output = optarg;
            break;
        case 'j':
            invocation->json = true;
            break;
        case 'd':
            invocation->detach = true;
            break;
        case 'h':
            invocation->help = true;
            break;
        case 'v':
            puts("sparsectl " SPARSED_VERSION);
            exit(EXIT_DONE);
        default:
            quit(EXIT_USAGE, "fields take no dashes, as in top=5; see sparsectl --help");
        }
    }
    return token_file;
}

static bool take_arguments(const Command *command, Fields rest, Invocation *invocation) {
    int taken = 0;
    while (taken < rest.count && taken < command->required_operands + command->optional_operands &&
           (taken < command->required_operands || !strchr(rest.items[taken], '='))) {
        invocation->operands[taken] = rest.items[taken];
        taken++;
    }
    invocation->fields = (Fields){rest.items + taken, rest.count - taken};
    for (int i = taken; i < rest.count; i++) {
        if (!(command->takes & TAKES_FIELDS) || !strchr(rest.items[i], '=')) {
            return false;
        }
    }
    return taken >= command->required_operands;
}

static ExitCode dispatch(const char *name, Fields rest, Invocation *invocation) {
    const Command *command = COMMANDS;
    while (command->name && strcmp(command->name, name) != 0) {
        command++;
    }
    if (!command->name) {
        return complain(EXIT_USAGE, "there is no command %s; see sparsectl --help", name);
    }
    if (!take_arguments(command, rest, invocation)) {
        return complain(EXIT_USAGE, "usage: sparsectl %s %s", name, command->usage);
    }
    if (invocation->detach && !(command->takes & TAKES_DETACH)) {
        return complain(EXIT_USAGE, "%s does not take --detach", name);
    }
    if (invocation->output && (invocation->detach || !(command->takes & TAKES_OUTPUT))) {
        return complain(EXIT_USAGE, "%s does not take --output",
                        invocation->detach ? "--detach" : name);
    }
    return command->run(invocation);
}

static void *allocate(size_t bytes) {
    return allocated(malloc(bytes));
}

int main(int count, char **arguments) {
    setlocale(LC_CTYPE, "");
    json_set_alloc_funcs(allocate, free);
    Invocation invocation = {.url = setting("SPARSED_URL", DEFAULT_URL),
                             .certificates = setting("SPARSED_CACERT", NULL)};
    const char *token_file = read_options(count, arguments, &invocation);
    bool asks_for_fields = invocation.help && count - optind > 1 &&
                           is_among(arguments[optind], NAMES("run", "explain", "ops"));
    if (invocation.help && !asks_for_fields) {
        print_help(stdout);
        return EXIT_DONE;
    }
    if (optind == count) {
        print_help(stderr);
        return EXIT_USAGE;
    }
    SCOPED_TEXT *token = token_file ? read_token(token_file) : NULL;
    invocation.token = token ? token : setting("SPARSED_TOKEN", NULL);

    if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK) {
        return complain(EXIT_FAILED, "libcurl did not start");
    }
    Fields rest = {arguments + optind + 1, count - optind - 1};
    ExitCode code = asks_for_fields ? dispatch("ops", (Fields){rest.items, 1}, &invocation)
                                    : dispatch(arguments[optind], rest, &invocation);
    curl_global_cleanup();
    if ((fflush(stdout) != 0 || ferror(stdout)) && code == EXIT_DONE) {
        return complain(EXIT_FAILED, "cannot write the output");
    }
    return code;
}
