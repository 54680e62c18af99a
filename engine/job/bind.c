/* Joining a call to the fields that every job has. */
#include "engine/algorithms/algorithms.h"
#include "engine/job/job.h"
#include "engine/linear/linear.h"
#include "engine/project/project.h"

#define OPERATION_ADDRESS(record) &(record),
const Operation *const OPERATIONS[] = {ALGORITHM_LIST(OPERATION_ADDRESS) LINEAR_LIST(
    OPERATION_ADDRESS) OPERATION_ADDRESS(OP_PROJECT) NULL};

enum { DEFAULT_INLINE_ENTRIES = 1000 };

Job job_of(OperationCall call) {
    Job job = {.call = call, .selection = selection_of_all()};
    job.selection.limit = DEFAULT_INLINE_ENTRIES;
    return job;
}

/* Beside `keep_per_row`, `order` says which entries to keep, and does not ask for a ranking. */
static void bind_keep(KeepPerRow *keep, Selection *selection) {
    keep->ascending = selection->ascending;
    if (keep->count > 0 && selection->top == ALL_SORTED) {
        selection->top = NO_LIMIT;
    }
}

void job_bind(Job *job) {
    job->missing = job->selection.missing;
    const Operation *operation = job->call.operation;
    if (operation->choose_rows && job->selection.has_vertices && job->is_read_once && !job->store) {
        operation->choose_rows(job->call.parameters, job->selection.vertices);
    }
    FOR_EACH_PARAMETER (parameter, operation) {
        void *argument = call_argument(job->call, parameter);
        if (parameter->kind == PARAMETER_KEEP) {
            bind_keep(argument, &job->selection);
        } else if (parameter->implied_by_selection && !selection_is_range(&job->selection)) {
            *(bool *)argument = true;
        }
    }
}

static bool check_single_number(const Job *job, Error *error) {
    const char *hint = call_single_number_hint(job->call);
    if (hint && job->store) {
        return fail(error, STATUS_INVALID,
                    "the result is a single number, so there is nothing to `store`; %s", hint);
    }
    return !hint || !job->selection.has_vertices ||
           fail(error, STATUS_INVALID,
                "the result is a single number, so `vertices` has nothing to choose from; to "
                "reduce over some vertices alone, give a `mask`");
}

bool job_check(const Job *job, Error *error) {
    return call_check(job->call, error) && check_single_number(job, error);
}
