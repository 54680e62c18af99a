/* A claim on one copy of a shared buffer, for a recipe to read. The copy outlives the buffer's last
 * reference, which still ends its holds, its recipe and its other copies. A device's copy can be
 * evicted like any other, and need not have arrived yet. */
#pragma once

#include "engine/device/buffer.h"

/* A zeroed one claims nothing. */
typedef struct {
    Buffer *buffer;
    Device *device;
} KeptCopy;

/* Makes the claim. The caller has a reference to the buffer, or the same claim already. */
KeptCopy kept_copy_retain(KeptCopy copy);
void kept_copy_release(KeptCopy copy);

/* The address, pinned as by buffer_read. NULL with no error if the device has no such copy. */
const void *kept_copy_read(Run *run, KeptCopy kept);

/* Whether anything still refers to the buffer, and so may yet bring it to the device. */
bool kept_copy_may_arrive(KeptCopy copy);
