#pragma once
#include <stdio.h>
#include <string.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <stdlib.h>
inline long knob(const char *name, long fallback) {
    static const char *text = [] { int fd = open("/tmp/knobs", O_RDONLY); return fd < 0 ? "" : (const char *)mmap(0, 4096, PROT_READ, MAP_SHARED, fd, 0); }();
    const char *at = strstr(text, name);
    return at ? atol(at + strlen(name) + 1) : fallback;
}
