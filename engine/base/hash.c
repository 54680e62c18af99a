#include "engine/base/hash.h"

#include <unistd.h>

static uint32_t secret;

__attribute__((constructor)) static void draw_secret(void) {
    if (getentropy(&secret, sizeof secret) != 0) {
        secret = (uint32_t)getpid();
    }
}

uint32_t hash_secret(void) {
    return secret;
}
