#include "engine/matrix/derived.h"

#include "engine/base/clock.h"
#include "engine/device/memory.h"
#include "engine/device/residency.h"
#include "engine/matrix/distribution.h"

/* Keys can be endless (a `select` bound, another matrix's serial), so a matrix keeps only so many
 * items on each device. */
enum { ITEMS_PER_MATRIX = 16 };

/* A shared matrix's entries are guarded by the engine's lock. A private matrix's belong to its
 * run alone, and are neither listed nor pinned. */
struct DerivedEntry {
    Resident resident; /* First, so that eviction can find the entry from it. */
    DerivedEntry *next;
    Matrix *source;
    Device *device;
    DerivedKey key;
    bool ready;
    uint64_t last_use;
    Derived content;
};

static DerivedEntry *find_entry(const Matrix *source, const Device *device, DerivedKey key) {
    DerivedEntry *entry = source->derived;
    while (entry && (entry->device != device || strcmp(entry->key.name, key.name) != 0 ||
                     memcmp(entry->key.details, key.details, sizeof key.details) != 0)) {
        entry = entry->next;
    }
    return entry;
}

static void link_entry(DerivedEntry *entry) {
    entry->next = entry->source->derived;
    entry->source->derived = entry;
}

static void unlink_entry(DerivedEntry *entry) {
    DerivedEntry **link = &entry->source->derived;
    while (*link != entry) {
        link = &(*link)->next;
    }
    *link = entry->next;
    residency_unlist(&entry->resident);
}

static void release_content(Derived *content) {
    matrix_release(content->matrix);
    for (int i = 0; i < DERIVED_PARTS; i++) {
        buffer_release(content->parts[i]);
    }
}

static void destroy_entry(DerivedEntry *entry) {
    if (entry) {
        release_content(&entry->content);
        memory_free(entry);
    }
}

static bool evict_entry(Run *run, Resident *resident) {
    DerivedEntry *entry = (DerivedEntry *)resident;
    unlink_entry(entry);
    pthread_mutex_unlock(&run->engine->lock);
    __atomic_add_fetch(&entry->device->evictions, 1, __ATOMIC_RELAXED);
    destroy_entry(entry);
    return true;
}

static DerivedEntry *new_entry(Run *run, Matrix *source, DerivedKey key) {
    DerivedEntry *entry = memory_zeroed(run, 1, sizeof *entry);
    if (entry) {
        entry->resident.evict = evict_entry;
        entry->source = source;
        entry->device = run->device;
        entry->key = key;
    }
    return entry;
}

static Derived *derive_privately(Run *run, Matrix *source, DerivedKey key, DerivedBuilder *build,
                                 const void *argument) {
    DerivedEntry *entry = find_entry(source, run->device, key);
    if (entry) {
        unlink_entry(entry); /* So that derived_trim finds the stalest last. */
        link_entry(entry);
        return &entry->content;
    }
    entry = new_entry(run, source, key);
    if (!entry || !build(run, source, argument, &entry->content)) {
        destroy_entry(entry);
        return NULL;
    }
    entry->ready = true;
    link_entry(entry);
    return &entry->content;
}

static bool share_content(Run *run, const Matrix *source, Derived *content) {
    for (Matrix *made = content->matrix; made && !made->shared; made = made->pattern) {
        made->origin = run_on_host(run) ? source->origin : made->origin;
    }
    bool shared = run_wait(run) && matrix_share(run, content->matrix);
    for (int i = 0; shared && i < DERIVED_PARTS; i++) {
        shared = buffer_share(run, content->parts[i]);
    }
    return shared;
}

static bool build_as_plan(Run *run, DerivedEntry *entry, DerivedBuilder *build,
                          const void *argument) {
    if (!run_wait(run)) { /* So that queued kernels are not timed as planning. */
        return false;
    }
    double start = clock_ms();
    double prefetch_before = run->prefetch_ms;
    run->plan_depth++;
    bool built = build(run, entry->source, argument, &entry->content) &&
                 share_content(run, entry->source, &entry->content);
    if (--run->plan_depth == 0) {
        run->plan_ms += clock_ms() - start - (run->prefetch_ms - prefetch_before);
    }
    return built;
}

/* Needs the lock. Unlinks and returns the idle entry to drop, if the matrix has too many. */
static DerivedEntry *take_surplus(Matrix *source, const Device *device) {
    int count = 0;
    DerivedEntry *stalest = NULL;
    for (DerivedEntry *entry = source->derived; entry; entry = entry->next) {
        if (entry->device != device || strcmp(entry->key.name, PANEL_ITEM) == 0) {
            continue;
        }
        count++;
        if (entry->resident.users == 0 && !entry->resident.held &&
            (!stalest || entry->last_use < stalest->last_use)) {
            stalest = entry;
        }
    }
    if (count <= ITEMS_PER_MATRIX || !stalest) {
        return NULL;
    }
    unlink_entry(stalest);
    return stalest;
}

/* Needs the lock. An entry is touched before its buffers are, so eviction drops it whole before it
 * would think of saving them to the host. */
static void claim_entry(Run *run, DerivedEntry *entry) {
    entry->resident.users++;
    entry->last_use = __atomic_add_fetch(&run->engine->serials, 1, __ATOMIC_RELAXED);
    residency_touch(run->device, &entry->resident);
}

static void unpin_entry(Run *run, void *target) {
    DerivedEntry *entry = target;
    Matrix *source = entry->source;
    pthread_mutex_lock(&run->engine->lock);
    entry->resident.users--;
    pthread_mutex_unlock(&run->engine->lock);
    matrix_release(source);
}

/* Called and returns with the lock held, but lets it go while building. Sets *garbage to an entry
 * for the caller to destroy. */
static bool build_entry(Run *run, DerivedEntry *entry, DerivedBuilder *build, const void *argument,
                        DerivedEntry **garbage) {
    link_entry(entry);
    claim_entry(run, entry);
    pthread_mutex_unlock(&run->engine->lock);
    bool built = build_as_plan(run, entry, build, argument);
    pthread_mutex_lock(&run->engine->lock);
    entry->ready = built;
    if (!built) {
        unlink_entry(entry);
    }
    *garbage = built ? take_surplus(entry->source, run->device) : entry;
    pthread_cond_broadcast(&run->engine->changed);
    return built;
}

static Derived *derive_here(Run *run, Matrix *source, DerivedKey key, DerivedBuilder *build,
                            const void *argument) {
    if (!source->shared) {
        return derive_privately(run, source, key, build, argument);
    }
    Pin *pin = memory_zeroed(run, 1, sizeof *pin);
    DerivedEntry *spare = pin ? new_entry(run, source, key) : NULL;
    if (!spare) {
        memory_free(pin);
        return NULL;
    }

    pthread_mutex_lock(&run->engine->lock);
    DerivedEntry *entry = find_entry(source, run->device, key);
    bool usable = true;
    while (usable && entry && !entry->ready) {
        usable = residency_await(run);
        entry = find_entry(source, run->device, key);
    }
    bool already_pinned = entry && pin_find(run, entry);
    if (usable && !entry) {
        entry = spare;
        usable = build_entry(run, entry, build, argument, &spare);
    } else if (usable && !already_pinned) {
        claim_entry(run, entry);
    }
    pthread_mutex_unlock(&run->engine->lock);

    destroy_entry(spare);
    if (usable && !already_pinned) {
        matrix_retain(source);
        pin_attach(run, pin, entry, unpin_entry);
    } else {
        memory_free(pin);
    }
    return usable ? &entry->content : NULL;
}

static bool build_nothing(Run *run, Matrix *source, const void *argument, Derived *derived) {
    (void)run;
    (void)source;
    (void)argument;
    (void)derived;
    return false;
}

/* A process that has the item builds it again if another has lost it, since that needs them all. */
static const Derived *derive_together(Run *run, Matrix *source, DerivedKey key,
                                      DerivedBuilder *build, const void *argument) {
    if (!run->comm) {
        matrix_require_whole(run, source);
        return NULL;
    }
    const Derived *kept = derive_here(run, source, key, build_nothing, NULL);
    bool all_have_it = kept != NULL;
    if (!source->distribution->agree(run, &all_have_it)) {
        return NULL;
    }
    if (!kept) {
        return derive_here(run, source, key, build, argument);
    }
    CLEANUP(release_content) Derived spare = {0};
    run->plan_depth += source->shared;
    bool is_ready = all_have_it || build(run, source, argument, &spare);
    run->plan_depth -= source->shared;
    return is_ready ? kept : NULL;
}

const Derived *derive(Run *run, Matrix *source, DerivedKey key, DerivedBuilder *build,
                      const void *argument) {
    if (source->distribution) {
        return derive_together(run, source, key, build, argument);
    }
    if (!matrix_is_split(run, source)) {
        return derive_here(run, source, key, build, argument);
    }
    Derived *derived = derive_here(run->host, source, key, build, argument);
    if (derived && !source->shared) { /* So that the run's device can read it. */
        share_content(run->host, source, derived);
    }
    return run_take_error(run, &run->host->error) ? derived : NULL;
}

Matrix *derive_matrix(Run *run, Matrix *source, DerivedKey key, DerivedBuilder *build,
                      const void *argument) {
    const Derived *derived = source ? derive(run, source, key, build, argument) : NULL;
    return derived ? matrix_retain(derived->matrix) : NULL;
}

bool derived_exists(const Matrix *source, const Device *device, DerivedKey key) {
    pthread_mutex_lock(&source->engine->lock);
    const DerivedEntry *entry = find_entry(source, device, key);
    bool exists = entry && entry->ready;
    pthread_mutex_unlock(&source->engine->lock);
    return exists;
}

/* Leaves out the components that it merely shares with its source. */
static uint64_t entry_bytes(const DerivedEntry *entry) {
    uint64_t bytes = 0;
    for (int i = 0; entry->content.matrix && i < COMPONENT_COUNT; i++) {
        const Buffer *component = entry->content.matrix->components[i];
        if (component && component != entry->source->components[i]) {
            bytes += buffer_bytes(component);
        }
    }
    for (int i = 0; i < DERIVED_PARTS; i++) {
        bytes += entry->content.parts[i] ? buffer_bytes(entry->content.parts[i]) : 0;
    }
    return bytes;
}

typedef void EntryVisitor(DerivedEntry *entry, void *context);

/* `reported` is the pattern that the caller deals with: a cast shares its source's. */
static void visit_tree(const Matrix *source, const Matrix *reported, EntryVisitor *visit,
                       void *context) {
    const Matrix *pattern = __atomic_load_n(&source->pattern, __ATOMIC_ACQUIRE);
    for (DerivedEntry *entry = source->derived; entry; entry = entry->next) {
        if (!entry->ready) {
            continue;
        }
        visit(entry, context);
        if (entry->content.matrix) {
            visit_tree(entry->content.matrix, pattern ? pattern : source, visit, context);
        }
    }
    if (source->distribution) { /* Its pattern's part is its part's pattern. */
        const Matrix *part = source->distribution->part;
        visit_tree(part, pattern ? pattern->distribution->part : NULL, visit, context);
    }
    if (pattern && pattern != reported) {
        visit_tree(pattern, NULL, visit, context);
    }
}

static void visit_all(const Matrix *source, EntryVisitor *visit, void *context) {
    pthread_mutex_lock(&source->engine->lock);
    visit_tree(source, NULL, visit, context);
    pthread_mutex_unlock(&source->engine->lock);
}

typedef struct {
    DerivedVisitor *visit;
    void *context;
} DerivedVisit;

static void report_entry(DerivedEntry *entry, void *context) {
    const DerivedVisit *listener = context;
    listener->visit(listener->context, entry->device, entry->key.name, entry_bytes(entry),
                    entry->resident.held);
}

void derived_visit(const Matrix *source, DerivedVisitor *visit, void *context) {
    visit_all(source, report_entry, &(DerivedVisit){visit, context});
}

/* Needs the lock. */
static void set_entry_held(DerivedEntry *entry, bool held) {
    entry->resident.held = held;
    for (int i = 0; i < DERIVED_PARTS; i++) {
        if (entry->content.parts[i]) {
            buffer_set_held(entry->content.parts[i], entry->device, held);
        }
    }
}

bool derived_hold_used(Run *run) {
    for (const Pin *pin = run->pins; pin && !run_on_host(run); pin = pin->next) {
        if (pin->release != unpin_entry) {
            continue;
        }
        DerivedEntry *entry = pin->target;
        for (int i = 0; i < DERIVED_PARTS; i++) {
            if (entry->content.parts[i] && !buffer_read(run, entry->content.parts[i])) {
                return false;
            }
        }
        pthread_mutex_lock(&run->engine->lock);
        set_entry_held(entry, true);
        pthread_mutex_unlock(&run->engine->lock);
    }
    return true;
}

static void let_go_of_entry(DerivedEntry *entry, void *device) {
    if (entry->device == device && entry->resident.held) {
        set_entry_held(entry, false);
    }
}

void derived_let_go(Run *run, const Matrix *source) {
    visit_all(source, let_go_of_entry, run->device);
}

void derived_trim(Matrix *source) {
    for (; source && !source->shared; source = source->pattern) {
        DerivedEntry **link = &source->derived;
        for (int kept = 0; *link && kept < ITEMS_PER_MATRIX; kept++) {
            derived_trim((*link)->content.matrix);
            link = &(*link)->next;
        }
        while (*link) {
            DerivedEntry *stale = *link;
            *link = stale->next;
            destroy_entry(stale);
        }
    }
}

void derived_forget(Matrix *source) {
    for (; source && !source->shared; source = source->pattern) {
        derived_drop_all(source);
    }
}

void derived_drop_all(Matrix *source) {
    if (source->shared) {
        pthread_mutex_lock(&source->engine->lock);
    }
    DerivedEntry *entries = source->derived;
    source->derived = NULL;
    for (DerivedEntry *entry = entries; entry; entry = entry->next) {
        residency_unlist(&entry->resident);
    }
    if (source->shared) {
        pthread_mutex_unlock(&source->engine->lock);
    }
    while (entries) {
        DerivedEntry *next = entries->next;
        destroy_entry(entries);
        entries = next;
    }
}
