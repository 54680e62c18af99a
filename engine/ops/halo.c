#include "engine/ops/halo.h"

#include "engine/ops/operands.h"

_Static_assert(sizeof(RankBounds) <= sizeof(((Derived *)0)->numbers), "they are cached as numbers");
_Static_assert(sizeof(RankBounds) <= NOTE_BYTES, "they are sent as a note");

static bool build_halo(Run *run, Matrix *shard, const void *rows, Derived *derived) {
    RankBounds by_owner = {0};
    bool listed = RUN_STEP(list_halo, run, shard, rows, &derived->parts[0], &by_owner);
    memcpy(derived->numbers, &by_owner, sizeof by_owner);
    return listed;
}

/* The columns that the shard reads in other ranks' rows. They are cached with it. */
static bool find_received(Run *run, Halo *halo) {
    RankBounds rows = {0};
    if (!comm_exchange(run, &halo->own.end, rows.at + 1, sizeof halo->own.end)) {
        return false;
    }
    SCOPED_MATRIX *pattern = matrix_pattern(run, halo->matrix);
    const Derived *listed =
        pattern ? derive(run, pattern, (DerivedKey){.name = "halo"}, build_halo, &rows) : NULL;
    if (!listed) {
        return false;
    }
    memcpy(&halo->received.bounds, listed->numbers, sizeof halo->received.bounds);
    halo->received.columns = buffer_read(run, listed->parts[0]);
    return !failed(&run->error);
}

static Span bytes_of_columns(const HaloSide *side, int rank) {
    return (Span){side->bounds.at[rank] * sizeof(uint32_t),
                  side->bounds.at[rank + 1] * sizeof(uint32_t)};
}

/* Each rank asks the others for the columns that it reads. */
static bool find_sent(Run *run, Halo *halo) {
    const Comm *comm = run->comm;
    RankBounds asked[MAX_DEVICES];
    if (!comm_exchange(run, &halo->received.bounds, asked, sizeof *asked)) {
        return false;
    }
    uint64_t *at = halo->sent.bounds.at;
    AllToAll lists = {.outgoing = (const char *)halo->received.columns};
    for (int other = 0; other < comm->size; other++) {
        at[other + 1] = at[other] + asked[other].at[comm->rank + 1] - asked[other].at[comm->rank];
        lists.sent[other] = bytes_of_columns(&halo->received, other);
        lists.received[other] = bytes_of_columns(&halo->sent, other);
    }
    halo->wanted = buffer_create(run, at[comm->size], sizeof(uint32_t));
    if (!halo->wanted) {
        return false;
    }
    lists.incoming = buffer_data(halo->wanted);
    halo->sent.columns = buffer_data(halo->wanted);
    /* No kernel may follow the columns until they are known to have arrived. */
    return comm_all_to_all(run, &lists) && run_wait(run);
}

static Buffer *create_messages(Run *run, HaloSide *side) {
    Buffer *messages = buffer_create(run, halo_message(side, side->ranks - 1).end, 1);
    side->messages = messages ? buffer_data(messages) : NULL;
    return messages;
}

/* Entries that no row reads are never written again, but a kernel may load them. */
static bool create_vector(Run *run, Halo *halo) {
    uint32_t length = halo->matrix->cols;
    Type type = halo->options.type;
    halo->vector = vector_create(run, type, length);
    return halo->vector &&
           run->device->backend->fill(run, values_of(halo->vector), 0, length * type_size(type));
}

bool halo_open(Run *run, Matrix *square, const SpmvOptions *options, int sum_count, Halo *halo) {
    *halo = (Halo){.own = {0, square->rows}, .options = *options};
    if (!partition_applies(run, square) || !run->comm->transport->all_to_all) {
        return matrix_replace(&halo->matrix, matrix_retain(square));
    }
    SCOPED_MATRIX *oriented = matrix_as_operand(
        run, square, semiring_reads_first(options->semiring), options->transpose_a);
    SCOPED_MATRIX *whole = matrix_as_sparse(run, oriented);
    SCOPED_OWN_ROWS rows = {0};
    if (!whole || !partition_rows(run, whole, &rows)) {
        return false;
    }
    halo->matrix = matrix_retain(rows.matrix);
    halo->own = (Span){rows.first, (uint64_t)rows.first + rows.matrix->rows};
    halo->options.transpose_a = false;
    halo->sent = halo->received = (HaloSide){.rank = run->comm->rank,
                                             .ranks = run->comm->size,
                                             .sum_count = sum_count,
                                             .value_bytes = type_size(options->type)};
    if (!find_received(run, halo) || !find_sent(run, halo) || !create_vector(run, halo)) {
        return false;
    }
    halo->messages[0] = create_messages(run, &halo->sent);
    halo->messages[1] = create_messages(run, &halo->received);
    return !failed(&run->error);
}

void halo_close(Halo *halo) {
    matrix_release(halo->matrix);
    matrix_release(halo->vector);
    buffer_release(halo->wanted);
    buffer_release(halo->messages[0]);
    buffer_release(halo->messages[1]);
}

/* An alias, since what a product derives from a vector must not outlive the vector's values. */
Matrix *halo_vector(Run *run, const Halo *halo) {
    return halo->vector ? matrix_alias(run, halo->vector)
                        : vector_create(run, halo->options.type, halo->matrix->cols);
}

bool halo_exchange(Run *run, const Halo *halo, double *sums) {
    if (!halo->vector) {
        return true;
    }
    AllToAll values = {.outgoing = halo->sent.messages, .incoming = halo->received.messages};
    for (int other = 0; other < run->comm->size; other++) {
        if (other != run->comm->rank) {
            values.sent[other] = halo_message(&halo->sent, other);
            values.received[other] = halo_message(&halo->received, other);
        }
    }
    void *vector = values_of(halo->vector);
    return RUN_STEP(pack_halo, run, halo->sent, vector, sums) && comm_all_to_all(run, &values) &&
           RUN_STEP(unpack_halo, run, halo->received, vector, sums);
}

Matrix *halo_spmv(Run *run, const Halo *halo, Matrix *x) {
    if (!halo->vector) {
        return matrix_spmv(run, halo->matrix, x, &halo->options);
    }
    run->comm->account.work += halo->matrix->entries;
    run->local_depth++;
    Matrix *y = x ? local_spmv(run, halo->matrix, x, &halo->options) : NULL;
    run->local_depth--;
    return y;
}

bool halo_view(Run *run, const Halo *halo, Matrix *dense, View *view) {
    if (!matrix_view(run, dense, READ_ENTRIES, view)) {
        return false;
    }
    uint64_t first = halo->own.begin;
    view->values = view->values ? (const char *)view->values + first * type_size(view->type) : NULL;
    view->bitmap = view->bitmap ? view->bitmap + first : NULL;
    view->slots = halo->own.end - first;
    view->cols = (uint32_t)view->slots;
    return true;
}

bool halo_gather(Run *run, const Halo *halo, Matrix *vector) {
    return !halo->vector ||
           partition_gather(run, values_of(vector), halo->own, type_size(vector->type));
}
