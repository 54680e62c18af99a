/* The simulated card, as the environment describes it. */
#pragma once

#include <cuda_runtime.h>

namespace sim {

constexpr int MAX_BLOCK_THREADS = 1024;
constexpr size_t DEFAULT_SHARED_BYTES = 48 << 10;
constexpr size_t MAX_SHARED_BYTES = 227 << 10;

/* A number from the environment. */
long setting(const char *name, long standard);

const cudaDeviceProp &card();
int device_count();
int current_device();

/* Counts a launch, and poisons the process if it is the one that is to fail. */
cudaError_t count_launch();

/* Aborts if a collective of the NCCL stand-in is under way, which this call could deadlock. */
void wait_for_whole_card(const char *call);

/* Keeps an error for cudaGetLastError, and returns it. */
cudaError_t record(cudaError_t error);

} // namespace sim
