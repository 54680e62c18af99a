// NCCL, loaded on first use. The few parts of its interface that are needed are declared here as
// they have stood since NCCL 2.14, so that neither building nor starting needs it installed.
#pragma once

#include <cuda_runtime.h>

enum NcclResult : int { NCCL_SUCCESS = 0, NCCL_IN_PROGRESS = 7 };
enum NcclType : int { NCCL_BYTE = 1 };

using NcclComm = struct ncclComm *;

struct NcclId {
    char bytes[128];
};

// Later versions give the fields that they have added their defaults.
struct NcclConfig {
    size_t size = sizeof(NcclConfig);
    unsigned magic = 0xcafebeef;
    unsigned version = 21400;
    int blocking = 0;
    int cluster_size = -2147483647 - 1; // NCCL's "not set", in what was padding in 2.14.
};

struct Nccl {
    NcclResult (*get_unique_id)(NcclId *id);
    NcclResult (*init_rank)(NcclComm *comm, int count, NcclId id, int rank, NcclConfig *config);
    NcclResult (*get_async_error)(NcclComm comm, NcclResult *state);
    NcclResult (*abort)(NcclComm comm);
    NcclResult (*group_start)();
    NcclResult (*group_end)();
    NcclResult (*broadcast)(const void *send, void *receive, size_t count, NcclType type, int root,
                            NcclComm comm, cudaStream_t stream);
    NcclResult (*send)(const void *send, size_t count, NcclType type, int peer, NcclComm comm,
                       cudaStream_t stream);
    NcclResult (*receive)(void *receive, size_t count, NcclType type, int peer, NcclComm comm,
                          cudaStream_t stream);
    const char *(*error_string)(NcclResult result);

    char problem[160]; // Empty if all of the above were found.
};

const Nccl &nccl();
