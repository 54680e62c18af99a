/* A deferred buffer has no bytes until a run reads it. Its recipe then makes them where they are
 * read, as a rule from the copy that an older buffer has left there. */
#pragma once

#include "engine/device/buffer.h"

typedef struct Recipe Recipe;

/* One recipe may serve several buffers, which it knows by their `part`. */
struct Recipe {
    /* A private buffer on the run's device. A device that lacks what it takes gets NULL and no
     * error, and is then sent the host's copy. On the host it succeeds at most once. */
    Buffer *(*make)(Run *run, Recipe *recipe, int part);
    /* Whether `make` would serve this device now, and how many bytes it would bring there. */
    bool (*can_make)(Recipe *recipe, int part, const Device *device, uint64_t *brought_bytes);
    void (*release)(Recipe *recipe);
};

/* A shared buffer. If there is one, it has taken over a reference to the recipe. */
Buffer *buffer_defer(Run *run, uint64_t count, size_t size, Recipe *recipe, int part);

/* Whether reading the buffer on this device would make it there. */
bool buffer_can_be_made(const Buffer *buffer, const Device *device, uint64_t *brought_bytes);

/* Whether the host has yet to make it. */
bool buffer_is_deferred(const Buffer *buffer);
