#include "engine/graph/profile.h"

#include "engine/device/memory.h"
#include "engine/matrix/view.h"

enum { ROWS_BETWEEN_POLLS = 1 << 14 };

/* Adds a row's entries to its band of blocks, and returns their number. */
static uint64_t count_row(const View *view, Span row, uint32_t block_cols, uint64_t *band) {
    uint64_t degree = 0;
    for (uint64_t slot = row.begin; slot < row.end; slot++) {
        bool present = view_present(view, slot);
        band[view_column(view, slot) / block_cols] += present;
        degree += present;
    }
    return degree;
}

/* Where the first stored row of a band lies. */
static uint32_t band_start(const View *view, const Profile *profile, uint32_t band) {
    uint32_t row = (uint32_t)min_u64((uint64_t)band * profile->block_rows, view->rows);
    if (view->format != FORMAT_HYPERSPARSE) {
        return row;
    }
    return (uint32_t)lower_bound_u32(view->row_list, 0, view->stored_rows, row);
}

static void count_bands(Run *run, const View *view, Profile *profile) {
    uint64_t *bins = profile->rows_by_degree;
    uint64_t max_degree = 0;
#pragma omp parallel for schedule(dynamic) num_threads(run_threads(run, view->slots))              \
    reduction(+ : bins[:PROFILE_DEGREE_BINS]) reduction(max : max_degree)
    for (uint32_t band = 0; band < profile->down; band++) {
        uint32_t end = band_start(view, profile, band + 1);
        for (uint32_t position = band_start(view, profile, band); position < end; position++) {
            if (position % ROWS_BETWEEN_POLLS == 0 && !run_continues(run)) {
                break;
            }
            Span row = view_stored_row(view, position);
            uint64_t degree = count_row(view, row, profile->block_cols, profile->entries[band]);
            bins[degree_bin(degree)]++;
            max_degree = max_u64(max_degree, degree);
        }
    }
    bins[0] += view->rows - view->stored_rows;
    profile->max_degree = max_degree;
}

Profile *matrix_profile(Run *run, Matrix *matrix) {
    View view;
    if (!matrix_view(run, matrix, READ_PATTERN, &view)) {
        return NULL;
    }
    Profile *profile = memory_zeroed(run, 1, sizeof *profile);
    if (!profile) {
        return NULL;
    }
    profile->block_rows = (uint32_t)max_u64(divide_up(view.rows, PROFILE_SIDE), 1);
    profile->block_cols = (uint32_t)max_u64(divide_up(view.cols, PROFILE_SIDE), 1);
    profile->down = (uint32_t)divide_up(view.rows, profile->block_rows);
    profile->across = (uint32_t)divide_up(view.cols, profile->block_cols);
    count_bands(run, &view, profile);
    if (!run_continues(run)) {
        memory_free(profile);
        return NULL;
    }
    return profile;
}

void profile_add_part(Profile *profile, const Profile *part) {
    for (uint32_t row = 0; row < profile->down; row++) {
        for (uint32_t col = 0; col < profile->across; col++) {
            profile->entries[row][col] += part->entries[row][col];
        }
    }
    for (int bin = 1; bin < PROFILE_DEGREE_BINS; bin++) {
        profile->rows_by_degree[bin] += part->rows_by_degree[bin];
        profile->rows_by_degree[0] -= part->rows_by_degree[bin];
    }
    profile->max_degree = max_u64(profile->max_degree, part->max_degree);
}
