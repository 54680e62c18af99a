/* Who a request is from, and whether it may be heard at all. */
#pragma once

#include "daemon/process/config.h"
#include "proto/text/text.h"

/* Each may do all that the one before it may. */
typedef enum { ROLE_ANYONE, ROLE_READER, ROLE_WRITER } Role;

/* The files' contents: a token a line. */
typedef struct {
    const Config *config;
    Text writer_tokens;
    Text reader_tokens;
} Access;

bool access_open(Access *access, const Config *config, Error *error);
void access_close(Access *access);

/* Reads the token files again, on the loop's thread. If one cannot be read, all the old tokens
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

bool access_identify(const Access *access, Credentials credentials, Role *role, Error *error);

/* Reads a small file, such as a key, and terminates it. `flag` names it in the message. */
bool read_secret(const char *flag, const char *path, Text *contents, Error *error);
