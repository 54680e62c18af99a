// What lets GPUs be the ranks of a job. engine/comm says what each part does.
#pragma once

#include "cuda/common/engine.cuh"

extern "C" {
#include "engine/comm/comm.h"
}

const CommTransport *nccl_transport();

// Lets that card read this one's pool, or copies would pass through the host. That is all that a
// refusal costs.
void open_pool_to(const Device *device, int peer);

// For a rank, from another card, whose writing of the source the run's stream follows.
bool copy_from_peer(Run *run, void *destination, Device *from, const void *source, uint64_t bytes);

// A card's NCCL communicators. Takes null.
void close_links(struct Links *links);
