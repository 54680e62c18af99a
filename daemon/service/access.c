#include "daemon/service/access.h"

#include <arpa/inet.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "engine/base/integer.h"

enum { MAX_SECRET_BYTES = 64 << 10, MAX_HOST_LENGTH = 255 };

static const char SPACES[] = " \t\r\n";

bool read_secret(const char *flag, const char *path, Text *contents, Error *error) {
    FILE *file = fopen(path, "re");
    if (!file) {
        return fail(error, STATUS_INVALID, "cannot read %s %s: %m", flag, path);
    }
    char *bytes = text_reserve(contents, MAX_SECRET_BYTES + 1);
    contents->length = bytes ? fread(bytes, 1, MAX_SECRET_BYTES, file) : 0;
    bool is_whole = feof(file);
    fclose(file);
    text_char(contents, '\0');
    return is_whole ||
           fail(error, STATUS_INVALID, "%s %s must be a file of under 64 KiB", flag, path);
}

/* Steps to the next line that is neither blank nor a comment, and trims it. */
static bool next_token(const char **token, size_t *length) {
    do {
        *token += *length;
        *token += strspn(*token, SPACES);
        *length = strcspn(*token, "\r\n");
    } while (**token == '#');
    while (*length > 0 && strchr(SPACES, (*token)[*length - 1])) {
        (*length)--;
    }
    return *length > 0;
}

static void blank_byte_order_mark(Text *text) {
    if (text->data && strncmp(text->data, "\xef\xbb\xbf", 3) == 0) {
        memset(text->data, ' ', 3);
    }
}

static bool read_tokens(const char *flag, const char *path, Text *tokens, Error *error) {
    if (!path) {
        return true;
    }
    if (!read_secret(flag, path, tokens, error) || !tokens->data) {
        return false;
    }
    blank_byte_order_mark(tokens);
    if (strlen(tokens->data) + 1 != tokens->length) {
        return fail(error, STATUS_INVALID, "%s %s must be UTF-8 text, a token a line", flag, path);
    }
    const char *token = tokens->data;
    size_t length = 0;
    return next_token(&token, &length) ||
           fail(error, STATUS_INVALID, "%s %s holds no token; put one on a line", flag, path);
}

/* The time depends on the length of what was offered, and not on how much of it is right. */
static bool equals_secret(const char *offered, const char *secret, size_t secret_length) {
    size_t length = strlen(offered);
    volatile size_t difference = length ^ secret_length;
    for (size_t i = 0; i < length; i++) {
        difference |= (unsigned char)(offered[i] ^ secret[min_u64(i, secret_length - 1)]);
    }
    return difference == 0;
}

static bool is_among(const char *offered, const Text *tokens) {
    bool found = false;
    const char *token = tokens->data;
    for (size_t length = 0; token && next_token(&token, &length);) {
        found |= equals_secret(offered, token, length);
    }
    return found;
}

static bool has_team_token(const Access *access, const Text *tokens) {
    json_t *all = access->teams.tokens;
    bool found = false;
    for (void *at = json_object_iter(all); at && !found; at = json_object_iter_next(all, at)) {
        found = is_among(json_object_iter_key(at), tokens);
    }
    return found;
}

static bool read_teams(Access *access, const char *path, Error *error) {
    if (!path) {
        return true;
    }
    Text *text = &access->teams_text;
    if (!read_secret("--teams-file", path, text, error)) {
        return false;
    }
    blank_byte_order_mark(text);
    if (!teams_file_parse(&access->teams, path, text->data, error)) {
        return false;
    }
    if (has_team_token(access, &access->writer_tokens) ||
        has_team_token(access, &access->reader_tokens)) {
        return fail(error, STATUS_INVALID,
                    "a token in --teams-file %s is in a token file too, where it would see every "
                    "team; remove it from one",
                    path);
    }
    for (size_t i = 0; i < access->teams.count; i++) {
        TeamEntry *entry = &access->teams.entries[i];
        if (!(entry->tenant = tenants_find_or_add(access->operators, entry->name, error))) {
            return false;
        }
    }
    return true;
}

bool access_open(Access *access, const Config *config, Tenant *operators, Error *error) {
    access->config = config;
    access->operators = operators;
    return read_tokens("--token-file", config->token_file, &access->writer_tokens, error) &&
           read_tokens("--read-token-file", config->read_token_file, &access->reader_tokens,
                       error) &&
           read_teams(access, config->teams_file, error);
}

void access_close(Access *access) {
    text_free(&access->writer_tokens);
    text_free(&access->reader_tokens);
    text_free(&access->teams_text);
    teams_file_free(&access->teams);
}

/* systemd copies a credential once, as the service starts. */
static bool check_is_live(const char *flag, const char *path, const Text *before, const Text *now,
                          Error *error) {
    const char *folder = getenv("CREDENTIALS_DIRECTORY");
    size_t length = folder ? strlen(folder) : 0;
    bool is_copy = path && length > 0 && strncmp(path, folder, length) == 0 && path[length] == '/';
    return !is_copy || strcmp(before->data, now->data) != 0 ||
           fail(error, STATUS_INVALID,
                "%s %s is the copy that systemd's LoadCredential made at start, so no token in it "
                "was added or revoked; restart the service",
                flag, path);
}

bool access_reload(Access *access, Error *error) {
    Access fresh = {0};
    bool is_read = access_open(&fresh, access->config, access->operators, error);
    if (!is_read) {
        access_close(&fresh);
        return false;
    }
    const Config *config = access->config;
    bool is_live = check_is_live("--token-file", config->token_file, &access->writer_tokens,
                                 &fresh.writer_tokens, error) &&
                   check_is_live("--read-token-file", config->read_token_file,
                                 &access->reader_tokens, &fresh.reader_tokens, error) &&
                   check_is_live("--teams-file", config->teams_file, &access->teams_text,
                                 &fresh.teams_text, error);
    access_close(access);
    *access = fresh;
    return is_live;
}

static bool is_in_list(const char *offered, const json_t *tokens) {
    bool found = false;
    for (size_t i = 0; i < json_array_size(tokens); i++) {
        const json_t *token = json_array_get(tokens, i);
        found |= equals_secret(offered, json_string_value(token), json_string_length(token));
    }
    return found;
}

static bool check_token(const Access *access, const char *header, Role *role, Tenant **tenant,
                        Error *error) {
    static const char SCHEME[] = "Bearer ";
    if (!header || strncasecmp(header, SCHEME, strlen(SCHEME)) != 0) {
        return fail(error, STATUS_UNAUTHORIZED, "send the header \"Authorization: Bearer TOKEN\"");
    }
    const char *offered = header + strlen(SCHEME) + strspn(header + strlen(SCHEME), " ");
    bool is_writer = is_among(offered, &access->writer_tokens);
    bool is_reader = is_among(offered, &access->reader_tokens);
    for (size_t i = 0; i < access->teams.count; i++) {
        const TeamEntry *team = &access->teams.entries[i];
        bool writes = is_in_list(offered, team->tokens);
        bool reads = is_in_list(offered, team->read_tokens);
        *tenant = writes || reads ? team->tenant : *tenant;
        is_writer |= writes;
        is_reader |= reads;
    }
    *role = is_writer ? ROLE_WRITER : ROLE_READER;
    return is_writer || is_reader ||
           fail(error, STATUS_UNAUTHORIZED, "the bearer token is not one of this daemon's");
}

static bool is_listed(const char *name, const char *list) {
    while (list && *list) {
        size_t length = strcspn(list, ", ");
        if ((length == 1 && *list == '*') ||
            (length == strlen(name) && strncasecmp(list, name, length) == 0)) {
            return true;
        }
        list += length + strspn(list + length, ", ");
    }
    return false;
}

/* A web page can reach the daemon under a name whose DNS its author controls. Nobody can register
 * an address, localhost, or a name without a dot, such as a container's. */
static bool is_our_host(const Config *config, const char *host) {
    char name[MAX_HOST_LENGTH + 1];
    bool is_bracketed = host[0] == '[';
    snprintf(name, sizeof name, "%.*s", (int)strcspn(host + is_bracketed, is_bracketed ? "]" : ":"),
             host + is_bracketed);
    struct in6_addr address;
    return inet_pton(is_bracketed ? AF_INET6 : AF_INET, name, &address) == 1 ||
           strcasecmp(name, "localhost") == 0 || strcasecmp(name, config->listen.host) == 0 ||
           (config->allow_anonymous && !strchr(name, '.')) || is_listed(name, config->allow_hosts);
}

/* A page that embeds a URL, as an image or a frame, sends no Origin. A followed link is let in. */
static bool is_embedded_elsewhere(Credentials credentials) {
    const char *site = credentials.fetch_site;
    const char *destination = credentials.fetch_destination;
    return site && (strcmp(site, "cross-site") == 0 || strcmp(site, "same-site") == 0) &&
           !(destination && strcmp(destination, "document") == 0);
}

static bool check_browser(const Config *config, Credentials credentials, Error *error) {
    if (credentials.host && !is_our_host(config, credentials.host)) {
        return fail(error, STATUS_FORBIDDEN,
                    "with no token, the Host \"%.100s\" is refused; use the daemon's address, or "
                    "start it with --allow-hosts or --token-file",
                    credentials.host);
    }
    const char *authority = credentials.origin ? strstr(credentials.origin, "://") : NULL;
    bool is_same_origin =
        authority && credentials.host && strcasecmp(authority + 3, credentials.host) == 0;
    if (credentials.origin && !is_same_origin) {
        return fail(error, STATUS_FORBIDDEN,
                    "a web page from the Origin \"%.100s\" may not use this daemon",
                    credentials.origin);
    }
    return !is_embedded_elsewhere(credentials) ||
           fail(error, STATUS_FORBIDDEN, "a web page from another origin may not use this daemon");
}

bool access_identify(const Access *access, Credentials credentials, Role *role, Tenant **tenant,
                     Error *error) {
    *tenant = access->operators;
    if (config_has_tokens(access->config)) {
        return check_token(access, credentials.authorization, role, tenant, error);
    }
    *role = ROLE_WRITER;
    return check_browser(access->config, credentials, error);
}
