#include "clients/cli/http.h"

#include <arpa/inet.h>
#include <curl/curl.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "clients/cli/display.h"
#include "clients/cli/fields.h"
#include "clients/cli/parse.h"

enum { CONNECT_SECONDS = 10, UPLOAD_BUFFER_BYTES = 1 << 20 };

typedef struct {
    CURL *curl;
    FILE *download;
    FILE *reply;
    long status;
    curl_off_t sent;
    curl_off_t proposed; /* If above 0, a body of this size is announced and never sent. */
    char error[CURL_ERROR_SIZE];
} HttpTransfer;

void reply_free(HttpReply *reply) {
    free(reply->text);
    json_decref(reply->json);
    *reply = (HttpReply){0};
}

void print_reply(const HttpReply *reply) {
    if (reply->text[0] != '\0') {
        printf("%s%s", reply->text, strchr(reply->text, '\0')[-1] == '\n' ? "" : "\n");
    }
}

static ExitCode exit_code_for(long status) {
    switch (status) {
    case 401:
    case 403:
        return EXIT_DENIED;
    case 404:
        return EXIT_NOT_FOUND;
    case 429:
    case 502:
    case 503:
    case 504:
        return EXIT_UNAVAILABLE;
    default:
        return EXIT_FAILED;
    }
}

ExitCode report_problem(const json_t *problem, long status) {
    if (!json_object_get(problem, "detail")) {
        return complain(exit_code_for(status), "the server answered with status %ld", status);
    }
    SCOPED_TEXT *detail = display_text(json_object_get(problem, "detail"));
    return complain(exit_code_for(status), "%s%s", detail,
                    status == 401 ? " (set SPARSED_TOKEN, or give --token-file)" : "");
}

static size_t receive(char *data, size_t size, size_t count, void *context) {
    HttpTransfer *transfer = context;
    curl_easy_getinfo(transfer->curl, CURLINFO_RESPONSE_CODE, &transfer->status);
    bool is_download = transfer->download && transfer->status < 300;
    return fwrite(data, size, count, is_download ? transfer->download : transfer->reply);
}

static size_t read_upload(char *data, size_t size, size_t count, void *file) {
    size_t given = fread(data, size, count, file);
    return ferror(file) ? CURL_READFUNC_ABORT : given;
}

static int show_upload(void *context, curl_off_t to_receive, curl_off_t received,
                       curl_off_t to_send, curl_off_t sent) {
    (void)context, (void)to_receive, (void)received;
    json_auto_t *count = json_integer(sent);
    json_auto_t *bytes = display_bytes(count);
    SCOPED_TEXT *label = format_text("%s sent%s", json_string_value(bytes),
                                     sent > 0 && sent == to_send ? ", building the graph" : "");
    show_progress(label, to_send > 0 ? (double)sent / (double)to_send : -1);
    return 0;
}

static void set_upload(CURL *curl, FILE *file) {
    curl_easy_setopt(curl, CURLOPT_UPLOAD, 1L);
    curl_easy_setopt(curl, CURLOPT_READFUNCTION, read_upload);
    curl_easy_setopt(curl, CURLOPT_READDATA, file);
    curl_easy_setopt(curl, CURLOPT_UPLOAD_BUFFERSIZE, (long)UPLOAD_BUFFER_BYTES);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, show_upload);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, isatty(STDERR_FILENO) ? 0L : 1L);
    struct stat info;
    if (fstat(fileno(file), &info) == 0 && S_ISREG(info.st_mode)) {
        curl_easy_setopt(curl, CURLOPT_INFILESIZE_LARGE, (curl_off_t)(info.st_size - ftello(file)));
    }
}

static size_t withhold_upload(char *data, size_t size, size_t count, void *context) {
    (void)data, (void)size, (void)count, (void)context;
    return CURL_READFUNC_ABORT;
}

static bool is_local_address(const char *host) {
    struct in_addr four;
    struct in6_addr six;
    if (inet_pton(AF_INET6, host, &six) == 1) {
        if (!IN6_IS_ADDR_V4MAPPED(&six)) {
            return IN6_IS_ADDR_LOOPBACK(&six) || IN6_IS_ADDR_UNSPECIFIED(&six);
        }
        memcpy(&four, six.s6_addr + sizeof six - sizeof four, sizeof four);
    } else if (!inet_aton(host, &four)) {
        return false;
    }
    return ntohl(four.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET || four.s_addr == INADDR_ANY;
}

/* By its spelling alone. The unspecified address, which a daemon may log, counts. */
static bool is_this_machine(const char *url) {
    CURLU *parts = allocated(curl_url());
    char *host = NULL;
    bool is_local = false;
    if (curl_url_set(parts, CURLUPART_URL, url, CURLU_GUESS_SCHEME) == CURLUE_OK &&
        curl_url_get(parts, CURLUPART_HOST, &host, 0) == CURLUE_OK && host[0]) {
        char *last = strchr(host, '\0') - 1;
        if (*last == '.' || *last == ']') {
            *last = '\0';
        }
        const char *dot = strrchr(host, '.');
        is_local = strcasecmp(dot ? dot + 1 : host, "localhost") == 0 ||
                   is_local_address(host + (host[0] == '['));
    }
    curl_free(host);
    curl_url_cleanup(parts);
    return is_local;
}

static void set_daemon(CURL *curl, const Invocation *invocation, const char *path) {
    int length = (int)strlen(invocation->url);
    length -= invocation->url[length - 1] == '/';
    SCOPED_TEXT *url = format_text("%.*s%s", length, invocation->url, path);
    curl_easy_setopt(curl, CURLOPT_URL, url);
    if (is_this_machine(invocation->url)) {
        /* A proxy would reach its own loopback, and see the token. */
        curl_easy_setopt(curl, CURLOPT_PROXY, "");
    }
    curl_easy_setopt(curl, CURLOPT_PATH_AS_IS, 1L);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "sparsectl/" SPARSED_VERSION);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
    if (invocation->token) {
        curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
        curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, invocation->token);
    }
    if (invocation->certificates) {
        curl_easy_setopt(curl, CURLOPT_CAINFO, invocation->certificates);
    }
}

static curl_mimepart *add_part(curl_mime *form, const char *name) {
    curl_mimepart *part = allocated(curl_mime_addpart(form));
    curl_mime_name(part, name);
    return part;
}

static curl_mime *form_create(CURL *curl, const char *job, json_t *files) {
    curl_mime *form = allocated(curl_mime_init(curl));
    curl_mime_data(add_part(form, "job"), job, CURL_ZERO_TERMINATED);
    const char *name;
    json_t *path;
    json_object_foreach(files, name, path) {
        curl_mime_filedata(add_part(form, name), json_string_value(path));
    }
    return form;
}

static CURLcode perform(const Invocation *invocation, HttpRequest request, HttpTransfer *transfer) {
    CURL *curl = transfer->curl = allocated(curl_easy_init());
    set_daemon(curl, invocation, request.path);
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request.method);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, transfer->error);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, transfer);
    SCOPED_TEXT *body = request.body ? allocated(json_dumps(request.body, JSON_COMPACT)) : NULL;
    curl_mime *form =
        json_object_size(request.files) > 0 ? form_create(curl, body, request.files) : NULL;
    if (form) {
        curl_easy_setopt(curl, CURLOPT_MIMEPOST, form);
    } else if (body) {
        curl_easy_setopt(curl, CURLOPT_COPYPOSTFIELDS, body);
    }
    if (request.upload) {
        set_upload(curl, request.upload);
    }
    if (transfer->proposed > 0) {
        curl_easy_setopt(curl, CURLOPT_READFUNCTION, withhold_upload);
        curl_easy_setopt(curl, CURLOPT_INFILESIZE_LARGE, transfer->proposed);
    }
    CURLcode outcome = curl_easy_perform(curl);
    curl_easy_getinfo(curl, CURLINFO_SIZE_UPLOAD_T, &transfer->sent);
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &transfer->status);
    curl_easy_cleanup(curl);
    curl_mime_free(form);
    return outcome;
}

/* The daemon hangs up on a stream far past its limit, but refuses that size if asked. */
static CURLcode ask_why(const Invocation *invocation, HttpRequest request, HttpTransfer *transfer,
                        CURLcode outcome) {
    HttpTransfer question = {.reply = transfer->reply, .proposed = transfer->sent};
    if (perform(invocation, request, &question) != CURLE_OK || question.status != 413) {
        return outcome;
    }
    transfer->status = question.status;
    return CURLE_OK;
}

static ExitCode report_transfer(const Invocation *invocation, CURLcode outcome, const char *error) {
    switch (outcome) {
    case CURLE_WRITE_ERROR:
        return complain(EXIT_FAILED, "cannot write the output");
    case CURLE_READ_ERROR:
    case CURLE_ABORTED_BY_CALLBACK:
        return complain(EXIT_FAILED, "cannot read the file; nothing was loaded");
    case CURLE_COULDNT_CONNECT:
        return complain(EXIT_UNAVAILABLE,
                        "nothing answers at %s: start sparsed, or set SPARSED_URL",
                        invocation->url);
    default:
        return complain(EXIT_UNAVAILABLE, "%s: %s", invocation->url,
                        error[0] ? error : curl_easy_strerror(outcome));
    }
}

static ExitCode try_request(const Invocation *invocation, HttpRequest request, HttpReply *reply) {
    reply_free(reply);
    size_t length = 0;
    HttpTransfer transfer = {.download = request.download,
                             .reply = allocated(open_memstream(&reply->text, &length))};
    CURLcode outcome = perform(invocation, request, &transfer);
    if (request.upload && transfer.sent > 0 &&
        (outcome == CURLE_SEND_ERROR || outcome == CURLE_RECV_ERROR)) {
        outcome = ask_why(invocation, request, &transfer, outcome);
    }
    fclose(transfer.reply);
    reply->json = parse_json(allocated(reply->text), JSON_ALLOW_NUL, NULL);
    if (outcome == CURLE_OK && transfer.status < 300 && (reply->json || length == 0)) {
        return EXIT_DONE;
    }
    clear_progress();
    if (outcome != CURLE_OK) {
        return report_transfer(invocation, outcome, transfer.error);
    }
    if (transfer.status < 300) {
        return complain(EXIT_UNAVAILABLE, "what answers at %s is not sparsed", invocation->url);
    }
    if (invocation->json && reply->json) {
        print_reply(reply);
    }
    return report_problem(reply->json, transfer.status);
}

void http_send(const Invocation *invocation, HttpRequest request, HttpReply *reply) {
    ExitCode code = try_request(invocation, request, reply);
    if (code != EXIT_DONE) {
        exit(code);
    }
}

ExitCode reply_show(const Invocation *invocation, const HttpReply *reply, void (*print)(json_t *)) {
    clear_progress();
    if (invocation->json) {
        print_reply(reply);
    } else if (print) {
        print(reply->json);
    }
    return EXIT_DONE;
}

ExitCode http_show(const Invocation *invocation, HttpRequest request, void (*print)(json_t *)) {
    SCOPED_REPLY reply = {0};
    http_send(invocation, request, &reply);
    return reply_show(invocation, &reply, print);
}

ExitCode http_upload(const Invocation *invocation, const char *method, const char *pattern,
                     void (*print)(json_t *)) {
    const char *file_name = invocation->operands[1];
    FILE *file = strcmp(file_name, "-") == 0 ? stdin : fopen(file_name, "rb");
    if (!file) {
        return complain(EXIT_USAGE, "cannot read %s: %s", file_name, strerror(errno));
    }
    SCOPED_TEXT *path = route(pattern, invocation->operands[0], invocation->fields);
    ExitCode code = http_show(invocation, (HttpRequest){method, path, .upload = file}, print);
    fclose(file);
    return code;
}

bool http_finds(const Invocation *invocation, const char *path, HttpReply *reply) {
    reply_free(reply);
    size_t length = 0;
    HttpTransfer transfer = {.reply = allocated(open_memstream(&reply->text, &length))};
    CURLcode outcome = perform(invocation, (HttpRequest){"GET", .path = path}, &transfer);
    fclose(transfer.reply);
    if (outcome != CURLE_OK) {
        exit(report_transfer(invocation, outcome, transfer.error));
    }
    reply->json = parse_json(allocated(reply->text), JSON_ALLOW_NUL, NULL);
    return transfer.status == 200 && reply->json;
}

static const char *default_format(const Invocation *invocation) {
    const char *dot = invocation->output ? strrchr(invocation->output, '.') : NULL;
    const char *const *format =
        NAMES("csv", "tsv", "json", "ndjson", "mtx", "npy", "npz", "parquet", "arrow", "arrows");
    for (; dot && *format; format++) {
        if (strcasecmp(dot + 1, *format) == 0) {
            return *format;
        }
    }
    return invocation->json ? "json" : "csv";
}

/* A plain file is written aside and renamed, so that a failure leaves the old one as it was. */
static ExitCode download(const Invocation *invocation, HttpRequest request) {
    SCOPED_REPLY reply = {0};
    const char *output = invocation->output;
    if (!output) {
        request.download = stdout;
        return try_request(invocation, request, &reply);
    }
    struct stat info;
    bool exists = lstat(output, &info) == 0;
    bool aside = !exists || S_ISREG(info.st_mode);
    SCOPED_TEXT *partial = format_text("%s.%d.partial", output, (int)getpid());
    FILE *file = request.download = aside ? fopen(partial, "wbx") : fopen(output, "wb");
    if (!file) {
        return complain(EXIT_FAILED, "cannot write %s: %s", output, strerror(errno));
    }
    if (exists && aside) {
        fchmod(fileno(file), info.st_mode);
    }
    ExitCode code = try_request(invocation, request, &reply);
    bool closed = fclose(file) == 0;
    if (code == EXIT_DONE && (!closed || (aside && rename(partial, output) != 0))) {
        code = complain(EXIT_FAILED, "cannot write %s: %s", output, strerror(errno));
    }
    if (code != EXIT_DONE && aside) {
        remove(partial);
    }
    return code;
}

ExitCode http_download(const Invocation *invocation, const char *pattern, const char *name,
                       Fields fields) {
    /* A URL can hold neither thousands of `vertices` nor one with a comma. */
    if (fields_find(fields, "vertices")) {
        SCOPED_TEXT *path = route(pattern, name, NO_FIELDS);
        json_auto_t *body = json_object();
        plain_fields_to_json(fields, "vertices", body);
        if (!json_object_get(body, "format")) {
            json_object_set_new(body, "format", json_string(default_format(invocation)));
        }
        return download(invocation, (HttpRequest){"POST", path, .body = body});
    }
    SCOPED_TEXT *formatted = format_text("%s?format=%s", pattern, default_format(invocation));
    SCOPED_TEXT *path = route(fields_find(fields, "format") ? pattern : formatted, name, fields);
    return download(invocation, (HttpRequest){"GET", .path = path});
}

ExitCode http_download_job(const Invocation *invocation, const json_t *job, json_t *files) {
    SCOPED_TEXT *path = format_text("/v1/jobs?format=%s", default_format(invocation));
    return download(invocation, (HttpRequest){"POST", path, .body = job, .files = files});
}
