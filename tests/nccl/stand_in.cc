/* A stand-in for libnccl.so.2, for the CUDA stand-in's cards. Ranks may be threads or processes.
 *
 * As in NCCL's non-blocking mode, calls return at once. Data moves only while every rank polls, so
 * a rank that stays away leaves the others waiting until they abort. A communicator is of no
 * use from its start, or a group's end, until a poll has said that it is ready.
 *
 * It refuses to start under settings that are unsafe in the real one, or while this process has
 * aborted some of a communicator's ends and not the rest.
 *
 * NCCL_SIM_FAIL_INIT=n   Rank 1 fails to join, the first n times.
 * NCCL_SIM_FAIL_GROUP=n  The process's nth group on rank 1 ends in an asynchronous error.
 * NCCL_SIM_FAIL_LATER=n  The same, but only after a poll has said that the group was launched.
 * NCCL_SIM_LOSSY         Rank 1 silently loses the last byte of each chunk.
 * NCCL_SIM_LATE_MS=n     Rank 1 takes this long to launch a group. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <deque>
#include <list>
#include <map>
#include <mutex>
#include <string>

#include "cuda/collectives/nccl_library.cuh"

constexpr NcclResult SYSTEM_ERROR = NcclResult(2);
constexpr NcclResult INVALID_USAGE = NcclResult(5);
constexpr NcclResult REMOTE_ERROR = NcclResult(6);

constexpr int POLLS_A_CALL = 3;
constexpr int MOST_RANKS = 8;

/* From one rank to another. */
struct Pipe {
    std::atomic<bool> is_full;
    char chunk[1 << 16];
};

/* One chunk is in flight at a time. */
struct Mailbox {
    std::atomic<int> joined;
    std::atomic<size_t> posted;
    std::atomic<size_t> reads;
    char chunk[1 << 20];
    Pipe pipes[MOST_RANKS][MOST_RANKS];
};

struct Broadcast {
    const char *send;
    char *receive;
    size_t bytes;
    int root;
};

/* A send or a receive. */
struct Message {
    Pipe *pipe;
    const char *send;
    char *receive;
    size_t bytes;
};

struct ncclComm {
    NcclId id;
    int count;
    int rank;
    Mailbox *mailbox;
    NcclResult error = NCCL_SUCCESS;
    int polls_until_ready = POLLS_A_CALL;
    size_t chunks = 0;
    std::deque<Broadcast> pending = {};
    std::list<Message> messages = {};
    NcclResult later_error = NCCL_SUCCESS;
};

/* This process's ends of a communicator. */
struct Ends {
    int made;
    int aborted;
};

static thread_local NcclComm grouped;
static std::mutex ends_lock;
static std::map<std::string, Ends> ends_by_id;
static std::atomic<int> unfinished_broadcasts;

static bool is_set_to(const char *name, const char *value) {
    return getenv(name) && strcmp(getenv(name), value) == 0;
}

static int setting(const char *name) {
    return getenv(name) ? atoi(getenv(name)) : 0;
}

static bool admit_end(const NcclId &id) {
    std::lock_guard guard(ends_lock);
    for (const auto &[name, ends] : ends_by_id) {
        if (ends.aborted > 0 && ends.aborted < ends.made) {
            return false;
        }
    }
    Ends &ends = ends_by_id[id.bytes];
    bool is_safe = is_set_to("NCCL_RAS_ENABLE", "0") && is_set_to("NCCL_NVLS_ENABLE", "0") &&
                   (ends.made == 0 || is_set_to("CUDA_MODULE_LOADING", "EAGER"));
    ends.made += is_safe;
    return is_safe;
}

static bool move_chunk(NcclComm comm, Broadcast &broadcast) {
    Mailbox &mailbox = *comm->mailbox;
    size_t bytes = std::min(broadcast.bytes, sizeof mailbox.chunk);
    bool is_root = comm->rank == broadcast.root;
    if (is_root ? mailbox.reads < comm->chunks * (comm->count - 1)
                : mailbox.posted <= comm->chunks) {
        return false;
    }
    if (is_root) {
        memcpy(mailbox.chunk, broadcast.send, bytes);
    }
    bool is_lossy = comm->rank == 1 && getenv("NCCL_SIM_LOSSY");
    memcpy(broadcast.receive, mailbox.chunk, bytes - is_lossy);
    (is_root ? mailbox.posted : mailbox.reads)++;
    comm->chunks++;
    broadcast = {broadcast.send + bytes, broadcast.receive + bytes, broadcast.bytes - bytes,
                 broadcast.root};
    return true;
}

static void move_chunk(NcclComm comm, Message &message) {
    size_t bytes = std::min(message.bytes, sizeof message.pipe->chunk);
    if (message.pipe->is_full != (message.receive != nullptr)) {
        return;
    }
    if (message.receive) {
        bool is_lossy = comm->rank == 1 && getenv("NCCL_SIM_LOSSY");
        memcpy(message.receive, message.pipe->chunk, bytes - is_lossy);
        message.receive += bytes;
    } else {
        memcpy(message.pipe->chunk, message.send, bytes);
        message.send += bytes;
    }
    message.bytes -= bytes;
    message.pipe->is_full = !message.receive;
}

static NcclResult post(NcclComm comm, NcclType type, Message message) {
    if (type != NCCL_BYTE || comm->error || comm->polls_until_ready > 0) {
        return INVALID_USAGE;
    }
    grouped = comm;
    unfinished_broadcasts++;
    comm->messages.push_back(message);
    return NCCL_SUCCESS;
}

extern "C" {

/* For the CUDA stand-in. */
int nccl_sim_unfinished_broadcasts() {
    return unfinished_broadcasts;
}

NcclResult ncclGetUniqueId(NcclId *id) {
    static std::atomic<int> serial;
    snprintf(id->bytes, sizeof id->bytes, "/nccl-stand-in-%d-%d", getpid(), serial++);
    return NCCL_SUCCESS;
}

NcclResult ncclCommInitRankConfig(NcclComm *comm, int count, NcclId id, int rank,
                                  NcclConfig *config) {
    if (config->magic != NcclConfig().magic || config->blocking) {
        return INVALID_USAGE;
    }
    static std::atomic<int> joins;
    if (rank == 1 && joins++ < setting("NCCL_SIM_FAIL_INIT")) {
        return SYSTEM_ERROR;
    }
    if (!admit_end(id)) {
        return INVALID_USAGE;
    }
    int file = shm_open(id.bytes, O_RDWR | O_CREAT, 0600);
    void *memory = ftruncate(file, sizeof(Mailbox)) == 0
                       ? mmap(nullptr, sizeof(Mailbox), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                       : MAP_FAILED;
    close(file);
    if (memory == MAP_FAILED) {
        return SYSTEM_ERROR;
    }
    *comm = new ncclComm{id, count, rank, static_cast<Mailbox *>(memory)};
    if (++(*comm)->mailbox->joined == count) {
        shm_unlink(id.bytes);
    }
    return NCCL_IN_PROGRESS;
}

NcclResult ncclCommGetAsyncError(NcclComm comm, NcclResult *state) {
    while (!comm->error && !comm->pending.empty() && move_chunk(comm, comm->pending.front())) {
        if (comm->pending.front().bytes == 0) {
            comm->pending.pop_front();
            unfinished_broadcasts--;
        }
    }
    if (!comm->error) {
        for (Message &message : comm->messages) {
            move_chunk(comm, message);
        }
        size_t before = comm->messages.size();
        comm->messages.remove_if([](const Message &message) { return message.bytes == 0; });
        unfinished_broadcasts -= before - comm->messages.size();
    }
    bool is_idle =
        comm->pending.empty() && comm->messages.empty() && comm->mailbox->joined == comm->count;
    comm->polls_until_ready -= is_idle && comm->polls_until_ready > 0;
    *state = comm->error                    ? comm->error
             : comm->polls_until_ready == 0 ? NCCL_SUCCESS
                                            : NCCL_IN_PROGRESS;
    if (*state == NCCL_SUCCESS) {
        comm->error = comm->later_error;
    }
    return NCCL_SUCCESS;
}

NcclResult ncclCommAbort(NcclComm comm) {
    std::lock_guard guard(ends_lock);
    ends_by_id[comm->id.bytes].aborted++;
    unfinished_broadcasts -= comm->pending.size() + comm->messages.size();
    shm_unlink(comm->id.bytes);
    munmap(comm->mailbox, sizeof(Mailbox));
    delete comm;
    return NCCL_SUCCESS;
}

NcclResult ncclGroupStart() {
    grouped = nullptr;
    return NCCL_SUCCESS;
}

NcclResult ncclBroadcast(const void *send, void *receive, size_t count, NcclType type, int root,
                         NcclComm comm, cudaStream_t) {
    if (type != NCCL_BYTE || comm->error || comm->polls_until_ready > 0) {
        return INVALID_USAGE;
    }
    grouped = comm;
    unfinished_broadcasts++;
    comm->pending.push_back(
        {static_cast<const char *>(send), static_cast<char *>(receive), count, root});
    return NCCL_SUCCESS;
}

NcclResult ncclSend(const void *send, size_t count, NcclType type, int peer, NcclComm comm,
                    cudaStream_t) {
    Pipe *pipe = &comm->mailbox->pipes[comm->rank][peer];
    return post(comm, type, {pipe, static_cast<const char *>(send), nullptr, count});
}

NcclResult ncclRecv(void *receive, size_t count, NcclType type, int peer, NcclComm comm,
                    cudaStream_t) {
    Pipe *pipe = &comm->mailbox->pipes[peer][comm->rank];
    return post(comm, type, {pipe, nullptr, static_cast<char *>(receive), count});
}

NcclResult ncclGroupEnd() {
    static std::atomic<int> groups;
    if (grouped) {
        grouped->polls_until_ready = POLLS_A_CALL;
    }
    if (grouped && grouped->rank == 1) {
        usleep(setting("NCCL_SIM_LATE_MS") * 1000);
        if (++groups == setting("NCCL_SIM_FAIL_GROUP")) {
            grouped->error = REMOTE_ERROR;
        } else if (groups == setting("NCCL_SIM_FAIL_LATER")) {
            grouped->later_error = REMOTE_ERROR;
        }
    }
    return NCCL_IN_PROGRESS;
}

const char *ncclGetErrorString(NcclResult result) {
    return result == REMOTE_ERROR   ? "remote process exited or there was a network error"
           : result == SYSTEM_ERROR ? "unhandled system error"
                                    : "invalid usage";
}
}
