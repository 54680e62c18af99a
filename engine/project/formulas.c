/* What a projection asks of each row. */
#include "engine/project/project.h"

ValueFormulas value_formulas(const Projection *job) {
    if (job->values.items) {
        return (ValueFormulas){"values", job->values.items, job->values.count};
    }
    const RowFormula *only = makes_graph(job) ? &job->weight : &job->value;
    return (ValueFormulas){makes_graph(job) ? "weight" : "value", only, only->text ? 1 : 0};
}

bool compile_where(const Projection *job, RowFunction *function, Error *error) {
    RowScope scope = {job->table.graph->table, job->args, TYPE_AUTO};
    return row_compile(&job->where, "where", &scope, ASK_TRUTH, function, error);
}

bool compile_value(const Projection *job, size_t index, RowQuestion question, RowFunction *function,
                   Error *error) {
    ValueFormulas formulas = value_formulas(job);
    RowScope scope = {job->table.graph->table, job->args, job->type};
    return row_compile(&formulas.items[index], formulas.field, &scope, question, function, error);
}

bool projection_type(const Projection *job, Type *type, Error *error) {
    bool sums = job->duplicates == DUPLICATES_SUM;
    size_t count = value_formulas(job).count;
    *type = count == 0 && sums ? TYPE_INT64 : TYPE_BOOL;
    for (size_t i = 0; i < count; i++) {
        RowFunction function;
        if (!compile_value(job, i, ASK_PRESENCE, &function, error) ||
            !compile_value(job, i, ASK_VALUE, &function, error)) {
            return false;
        }
        *type = type_promote(*type, function.function.output.type);
    }
    if (job->type != TYPE_AUTO) {
        *type = job->type;
    } else if (sums) {
        *type = *type == TYPE_BOOL || (type_is_integer(*type) && *type != TYPE_UINT64) ? TYPE_INT64
                                                                                       : *type;
    }
    return true;
}

void projection_columns(const Projection *job, ColumnSet *columns) {
    const Table *table = job->table.graph->table;
    const RowFormula *formulas[] = {&job->source, &job->target, &job->weight,
                                    &job->id,     &job->value,  &job->where};
    for (size_t i = 0; i < COUNT_OF(formulas); i++) {
        formula_mark_columns(formulas[i], table, columns);
    }
    for (size_t i = 0; i < job->values.count; i++) {
        formula_mark_columns(&job->values.items[i], table, columns);
    }
}
