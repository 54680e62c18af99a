/* Who a request is from, and whether it may be heard at all. */
#pragma once

#include "daemon/process/config.h"
#include "daemon/service/teams_file.h"
#include "proto/text/text.h"

/* Each may do all that the one before it may. */
typedef enum { ROLE_ANYONE, ROLE_READER, ROLE_WRITER } Role;

typedef struct {
    const Config *config;
    Tenant *operators;
    Text writer_tokens; /* The files' contents. These two have a token a line. */
    Text reader_tokens;
    Text teams_text;
    TeamsFile teams;
} Access;

/* Adds a tenant for each team that has none. */
bool access_open(Access *access, const Config *config, Tenant *operators, Error *error);
void access_close(Access *access);

/* Reads the files again, on the loop's thread. If one cannot be read, all the old tokens
 * stand. It also fails if one is a copy that cannot have changed. */
bool access_reload(Access *access, Error *error);

/* Each is NULL if the request lacks it. */
typedef struct {
    const char *authorization;
    const char *host;
    const char *origin;
    const char *fetch_site;
    const char *fetch_destination;
} Credentials;

bool access_identify(const Access *access, Credentials credentials, Role *role, Tenant **tenant,
                     Error *error);

/* Reads a small file, such as a key, and terminates it. `flag` names it in the message. */
bool read_secret(const char *flag, const char *path, Text *contents, Error *error);
