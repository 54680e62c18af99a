#include "engine/job/demand.h"

#include <math.h>

#include "engine/algorithms/algorithms.h"
#include "engine/job/linear.h"
#include "engine/job/operand.h"

/* An operand's shape after `select` and `transpose`. */
typedef struct {
    double rows;
    double cols;
    double entries;
} Extent;

static Extent extent_of(const Operand *operand, double vector_length) {
    if (operand->kind != OPERAND_STORED) {
        double entries = operand->kind == OPERAND_LITERAL  ? (double)operand->literal.count
                         : operand->kind == OPERAND_NUMBER ? vector_length
                                                           : 0;
        return (Extent){1, vector_length, entries};
    }
    const Matrix *matrix = operand->graph->matrix;
    bool halved = operand->select.kind == SELECT_LOWER || operand->select.kind == SELECT_UPPER;
    return (Extent){
        .rows = operand->transpose ? matrix->cols : matrix->rows,
        .cols = operand->transpose ? matrix->rows : matrix->cols,
        .entries = (double)matrix->entries / (halved ? 2 : 1),
    };
}

static double per(double entries, double lines) {
    return lines > 0 ? entries / lines : 0;
}

/* The mean length of the row of B that an entry of A draws on. On a skewed graph that is far above
 * B's mean row length, so it is sampled where A's columns and B's rows are at hand. */
static double drawn_row_length(const Job *job, Extent b) {
    enum { SAMPLES = 256 };
    const Matrix *left = job->a.graph->matrix;
    const Matrix *right = job->b.graph->matrix;
    bool at_hand = (!job->a.transpose || left->symmetric) &&
                   (!job->b.transpose || right->symmetric) && left->cols == right->rows &&
                   !format_is_dense(left->format) && right->format == FORMAT_SPARSE;
    if (!at_hand || left->entries == 0 || right->entries == 0) {
        return per(b.entries, b.rows);
    }
    View a_view = matrix_host_view(left);
    View b_view = matrix_host_view(right);
    uint64_t samples = min_u64(SAMPLES, left->entries);
    double total = 0;
    for (uint64_t i = 0; i < samples; i++) {
        uint64_t slot = samples == left->entries ? i : scramble(i) % left->entries;
        Span row = view_row(&b_view, a_view.indices[slot]);
        total += (double)(row.end - row.begin);
    }
    return total / (double)samples * b.entries / (double)right->entries;
}

static uint64_t to_bytes(double bytes) {
    return (uint64_t)fmin(bytes, (double)INT64_MAX);
}

static void estimate_mxm(const Job *job, double entry_bytes, Demand *demand) {
    /* A plan's item, and a presence byte, for each mask entry. */
    const double planning_bytes = 9;
    Extent a = extent_of(&job->a, 0);
    Extent b = extent_of(&job->b, 0);
    bool kept = job->reduce == REDUCE_NONE;
    demand->is_mxm = true;
    if (job->mask.kind != OPERAND_NONE && !job->mask.complement) {
        double masked = extent_of(&job->mask, 0).entries;
        demand->work = masked * fmin(per(a.entries, a.rows), per(b.entries, b.cols));
        demand->scratch_bytes = to_bytes(masked * (planning_bytes + (kept ? 2 * entry_bytes : 0)));
    } else if (!operand_is_vector(&job->a) && !operand_is_vector(&job->b)) {
        demand->work = a.entries * drawn_row_length(job, b);
        double results = kept ? fmin(demand->work, a.rows * b.cols) : a.rows;
        demand->scratch_bytes = to_bytes(results * entry_bytes);
    }
}

static void estimate_linear(const Job *job, Demand *demand) {
    double entry_bytes = (double)(sizeof(uint32_t) + type_size(linear_type(job)));
    Extent a = extent_of(&job->a, 0);
    Extent b = extent_of(&job->b, a.cols);
    if (job->operation == OP_MXM) {
        estimate_mxm(job, entry_bytes, demand);
    } else if (job->operation == OP_SPMV) {
        bool pushed = spmv_pushes((uint64_t)b.entries, (uint32_t)a.cols);
        demand->work = pushed ? b.entries * per(a.entries, a.cols) : a.entries;
        demand->scratch_bytes = to_bytes(fmin(a.rows, a.entries) * entry_bytes);
    } else {
        demand->work = a.entries + b.entries;
        demand->scratch_bytes = to_bytes(demand->work * entry_bytes);
    }
}

static bool reads_values_of(const Job *job, const Graph *graph, bool algorithm_reads_values) {
    bool reads_all = job->operation == OP_COPY || job->is_union;
    bool is_algorithm = operation_is_algorithm(job->operation);
    const struct {
        const Operand *operand;
        bool read;
    } uses[] = {
        {&job->a, is_algorithm ? algorithm_reads_values
                               : reads_all || multiply_reads_first(job->semiring.multiply)},
        {&job->b, reads_all || multiply_reads_second(job->semiring.multiply)},
        {&job->mask, !job->mask.structural},
        {&job->algorithm.personalization, true},
    };
    for (size_t i = 0; i < COUNT_OF(uses); i++) {
        const Operand *operand = uses[i].operand;
        if (operand->kind == OPERAND_STORED && operand->graph == graph &&
            (uses[i].read || operand->select.kind == SELECT_VALUE)) {
            return true;
        }
    }
    return false;
}

static void add_input(const Engine *engine, const Matrix *matrix, int reads, Demand *demand) {
    for (int i = 0; i < COMPONENT_COUNT; i++) {
        const Buffer *component = matrix->components[i];
        if (!component || !component_is_read((Component)i, reads)) {
            continue;
        }
        demand->input_bytes += buffer_bytes(component);
        for (int device = 0; device < engine->device_count; device++) {
            if (!buffer_is_resident(component, &engine->devices[device])) {
                demand->missing_bytes[device] += buffer_bytes(component);
            }
        }
    }
}

Demand job_demand(const Engine *engine, const Job *job) {
    Demand demand = {.steps = 1, .uses = 1, .deterministic = job->deterministic};
    AlgorithmCost cost = {0};
    if (operation_is_algorithm(job->operation)) {
        cost = algorithm_cost(job);
        demand.work = cost.work;
        demand.steps = fmax(cost.steps, 1);
        demand.scratch_bytes = cost.scratch_bytes;
    } else {
        estimate_linear(job, &demand);
    }
    Graph *inputs[MAX_JOB_INPUTS];
    int count = job_inputs(job, inputs);
    for (int i = 0; i < count; i++) {
        bool values = reads_values_of(job, inputs[i], cost.reads_values);
        add_input(engine, inputs[i]->matrix, values ? READ_ENTRIES : READ_PATTERN, &demand);
    }
    if (count > 0) {
        demand.uses += (double)__atomic_load_n(&inputs[0]->uses, __ATOMIC_RELAXED);
    }
    return demand;
}
