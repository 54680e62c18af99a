// What lets GPUs be the ranks of a job. engine/comm says what each part does.
#pragma once

#include "cuda/common/engine.cuh"

extern "C" {
#include "engine/comm/comm.h"
}

const CommTransport *nccl_transport();

// A card's NCCL communicators. Takes null.
void close_links(struct Links *links);
