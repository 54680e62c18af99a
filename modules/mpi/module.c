/* The only code that is linked with MPI. */
#include <mpi.h>

#include "daemon/cluster/mpi_module.h"

_Static_assert(sizeof(MPI_Request) <= sizeof(MpiRequest), "a request must fit its room");
_Static_assert(MPI_SUCCESS == 0, "the daemon takes 0 for success");

enum { NO_THREADS = -1 };

static MPI_Request *request_of(MpiRequest *request) {
    return (MPI_Request *)request;
}

static int find_machine(MpiPlace *place) {
    MPI_Comm machine = MPI_COMM_NULL;
    int code =
        MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    if (code == MPI_SUCCESS) {
        code = MPI_Allreduce(&place->rank, &place->machine, 1, MPI_INT, MPI_MIN, machine);
        MPI_Comm_free(&machine);
    }
    return code;
}

static int start(MpiPlace *place) {
    int provided = 0;
    int code = MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &provided);
    if (code != MPI_SUCCESS) {
        return code;
    }
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_size(MPI_COMM_WORLD, &place->size);
    MPI_Comm_rank(MPI_COMM_WORLD, &place->rank);
    return provided < MPI_THREAD_SERIALIZED ? NO_THREADS : find_machine(place);
}

static int send_bytes(const void *data, int bytes, int to, int tag, MpiRequest *request) {
    return MPI_Isend(data, bytes, MPI_BYTE, to, tag, MPI_COMM_WORLD, request_of(request));
}

static int receive_bytes(void *data, int bytes, int from, int tag, MpiRequest *request) {
    return MPI_Irecv(data, bytes, MPI_BYTE, from, tag, MPI_COMM_WORLD, request_of(request));
}

static int broadcast(void *data, int bytes, int root, MpiRequest *request) {
    return MPI_Ibcast(data, bytes, MPI_BYTE, root, MPI_COMM_WORLD, request_of(request));
}

static int all_gather(const void *own, void *all, int bytes_each, MpiRequest *request) {
    return MPI_Iallgather(own, bytes_each, MPI_BYTE, all, bytes_each, MPI_BYTE, MPI_COMM_WORLD,
                          request_of(request));
}

static int test(MpiRequest *request, bool *is_done) {
    int flag = 0;
    int code = MPI_Test(request_of(request), &flag, MPI_STATUS_IGNORE);
    *is_done = flag;
    return code;
}

static int cancel(MpiRequest *request) {
    int code = MPI_Cancel(request_of(request));
    return code == MPI_SUCCESS ? MPI_Request_free(request_of(request)) : code;
}

static const char *describe(int code) {
    static char text[MPI_MAX_ERROR_STRING];
    int length = 0;
    if (code == NO_THREADS) {
        return "this MPI was built without MPI_THREAD_SERIALIZED";
    }
    return MPI_Error_string(code, text, &length) == MPI_SUCCESS ? text : "an unknown error";
}

__attribute__((visibility("default"))) const MpiModule MPI_MODULE_SYMBOL = {
    .start = start,
    .finish = MPI_Finalize,
    .send = send_bytes,
    .receive = receive_bytes,
    .broadcast = broadcast,
    .all_gather = all_gather,
    .test = test,
    .cancel = cancel,
    .describe = describe,
};
