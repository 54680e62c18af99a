#include "engine/graph/revision.h"

#include "engine/device/kept.h"
#include "engine/device/memory.h"
#include "engine/device/recipe.h"
#include "engine/ops/merge.h"

/* Deltas are kept until they have an edit for so many of the old entries. A device's then weigh
 * about as much as the indices themselves. */
enum { ENTRIES_PER_HOST_EDIT = 16, ENTRIES_PER_DEVICE_EDIT = 8 };

enum { PART_OFFSETS, PART_INDICES, PART_VALUES, PART_COUNT };

static const Component COMPONENT_OF[PART_COUNT] = {COMPONENT_OFFSETS, COMPONENT_INDICES,
                                                   COMPONENT_VALUES};

/* What one component can be merged from. A zeroed one is nothing. */
typedef struct {
    KeptCopy copy; /* None for iso values. */
    Delta *since;
} Ancestor;

/* A device has up to two: a copy that a waiting job may yet merge, and the latest that it holds.
 * Without the first, jobs that start later than the next patch would never move it on. */
enum { AWAITED, RESIDENT, ANCESTORS_PER_DEVICE };

enum { ANCESTOR_COUNT = PART_COUNT * (1 + MAX_DEVICES * ANCESTORS_PER_DEVICE) };

struct Revision {
    Recipe recipe; /* First, so that a buffer can find the revision from it. */
    int references;
    View base; /* The host's ancestors, for as long as none has been merged. */
    bool wide_offsets;
    bool has_values;

    /* Guards the ancestors, each of which goes once it has been merged. */
    pthread_mutex_t lock;
    Ancestor ancestors[ANCESTOR_COUNT];
};

static Ancestor *on_host(Revision *revision, int part) {
    return &revision->ancestors[part];
}

static Ancestor *on_device(Revision *revision, const Device *device, int part) {
    int pair = device->position * PART_COUNT + part;
    return &revision->ancestors[PART_COUNT + pair * ANCESTORS_PER_DEVICE];
}

static Ancestor ancestor_retain(Ancestor ancestor) {
    return (Ancestor){kept_copy_retain(ancestor.copy), delta_retain(ancestor.since)};
}

static void ancestor_clear(Ancestor *ancestor) {
    kept_copy_release(ancestor->copy);
    delta_release(ancestor->since);
    *ancestor = (Ancestor){0};
}

static bool ancestor_is_resident(Ancestor ancestor) {
    return ancestor.copy.buffer && buffer_is_resident(ancestor.copy.buffer, ancestor.copy.device);
}

Revision *revision_retain(Revision *revision) {
    if (revision) {
        __atomic_add_fetch(&revision->references, 1, __ATOMIC_RELAXED);
    }
    return revision;
}

void revision_release(Revision *revision) {
    if (!revision || __atomic_sub_fetch(&revision->references, 1, __ATOMIC_ACQ_REL) > 0) {
        return;
    }
    for (int i = 0; i < ANCESTOR_COUNT; i++) {
        ancestor_clear(&revision->ancestors[i]);
    }
    pthread_mutex_destroy(&revision->lock);
    memory_free(revision);
}

static Ancestor read_ancestor(Revision *revision, const Ancestor *ancestor) {
    pthread_mutex_lock(&revision->lock);
    Ancestor read = ancestor_retain(*ancestor);
    pthread_mutex_unlock(&revision->lock);
    return read;
}

/* The release may free a whole component, so it comes after the lock. */
static void drop_ancestor(Revision *revision, Ancestor *ancestor) {
    pthread_mutex_lock(&revision->lock);
    Ancestor dropped = *ancestor;
    *ancestor = (Ancestor){0};
    pthread_mutex_unlock(&revision->lock);
    ancestor_clear(&dropped);
}

/* The components mostly share a stack, and from now on they share the single delta. */
static Delta *flatten_for_all(Run *run, Revision *revision, Delta *stack) {
    Run host;
    run_begin_part(&host, run, &run->engine->host_stream);
    Delta *flat = delta_flatten(&host, stack);
    run_end_part(&host, run);
    pthread_mutex_lock(&revision->lock);
    for (int i = 0; flat && i < ANCESTOR_COUNT; i++) {
        if (revision->ancestors[i].since == stack) {
            revision->ancestors[i].since = delta_retain(flat);
            delta_release(stack);
        }
    }
    pthread_mutex_unlock(&revision->lock);
    return flat;
}

/* NULL with no error if the run's device does not have the ancestor. */
static Buffer *merge_from(Run *run, Revision *revision, const Ancestor *from, int part) {
    CLEANUP(ancestor_clear) Ancestor ancestor = read_ancestor(revision, from);
    KeptCopy copy = ancestor.copy;
    const void *old = copy.buffer && copy.device == run->device ? kept_copy_read(run, copy) : NULL;
    if (!ancestor.since || (copy.buffer && !old)) {
        return NULL;
    }
    SCOPED_DELTA *delta = flatten_for_all(run, revision, ancestor.since);
    return delta ? merge_component(run, delta, COMPONENT_OF[part], old, revision->wide_offsets)
                 : NULL;
}

static Buffer *make_part(Run *run, Recipe *recipe, int part) {
    Revision *revision = (Revision *)recipe;
    Buffer *made = NULL;
    for (int i = 0; !run_on_host(run) && i < ANCESTORS_PER_DEVICE; i++) {
        Ancestor *ancestor = &on_device(revision, run->device, part)[i];
        made = made || failed(&run->error) ? made : merge_from(run, revision, ancestor, part);
        if (run->error.status == STATUS_OK || run->error.status == STATUS_NO_MEMORY) {
            drop_ancestor(revision, ancestor);
        }
    }
    if (made || failed(&run->error)) {
        return made;
    }
    /* This serves a device too, if the values were iso. */
    made = merge_from(run, revision, on_host(revision, part), part);
    if (made && run_on_host(run)) {
        drop_ancestor(revision, on_host(revision, part));
    }
    return made;
}

static bool can_make_part(Recipe *recipe, int part, const Device *device, uint64_t *brought_bytes) {
    Revision *revision = (Revision *)recipe;
    pthread_mutex_lock(&revision->lock);
    const Ancestor *host = on_host(revision, part);
    const Delta *since = host->copy.buffer ? NULL : host->since;
    for (int i = ANCESTORS_PER_DEVICE; i-- > 0;) {
        Ancestor ancestor = on_device(revision, device, part)[i];
        since = ancestor_is_resident(ancestor) ? ancestor.since : since;
    }
    *brought_bytes = delta_bytes(since);
    pthread_mutex_unlock(&revision->lock);
    return since != NULL;
}

static void release_recipe(Recipe *recipe) {
    revision_release((Revision *)recipe);
}

/* Needs the lock of `previous`. Once the host has merged a component, it goes on from there. */
static bool inherit_host(Revision *revision, Revision *previous) {
    int parts = previous->has_values ? PART_COUNT : PART_VALUES;
    for (int part = 0; part < parts; part++) {
        if (!on_host(previous, part)->since) {
            return false;
        }
    }
    for (int part = 0; part < parts; part++) {
        *on_host(revision, part) = ancestor_retain(*on_host(previous, part));
    }
    if (!previous->has_values) {
        on_host(revision, PART_VALUES)->since =
            delta_retain(on_host(previous, PART_INDICES)->since);
    }
    revision->base = previous->base;
    return true;
}

static bool start_host(Run *run, Revision *revision, Matrix *current) {
    if (!matrix_view(run, current, READ_ENTRIES, &revision->base)) {
        return false;
    }
    for (int part = 0; part < PART_COUNT; part++) {
        KeptCopy copy = {current->components[COMPONENT_OF[part]], run->device};
        on_host(revision, part)->copy = kept_copy_retain(copy);
    }
    return true;
}

static bool is_within(const Delta *stack, uint64_t entries_per_edit) {
    const Delta *first = stack;
    while (first && first->earlier) {
        first = first->earlier;
    }
    return !first || delta_size(stack) <= first->host.origin.entries / entries_per_edit;
}

/* Of the current copy and the earlier two: the latest that is resident, and the oldest after that
 * one which may yet be. */
static void choose_ancestors(KeptCopy current, const Ancestor *earlier, Ancestor *chosen) {
    Ancestor latest_first[] = {{.copy = current}, earlier[AWAITED], earlier[RESIDENT]};
    Ancestor awaited = {0};
    for (size_t i = 0; i < COUNT_OF(latest_first); i++) {
        Ancestor ancestor = latest_first[i];
        if (!ancestor.copy.buffer || !is_within(ancestor.since, ENTRIES_PER_DEVICE_EDIT)) {
            continue;
        }
        /* In this order, a copy that arrives just as its job ends is seen by one test or the other.
         */
        bool may_arrive = kept_copy_may_arrive(ancestor.copy);
        if (ancestor_is_resident(ancestor)) {
            chosen[RESIDENT] = ancestor_retain(ancestor);
            break;
        }
        awaited = may_arrive ? ancestor : awaited;
    }
    chosen[AWAITED] = ancestor_retain(awaited);
}

/* Needs the lock of `previous`, if there is one. */
static void inherit_devices(Engine *engine, Revision *revision, Matrix *current,
                            Revision *previous) {
    static const Ancestor NONE[ANCESTORS_PER_DEVICE];
    int first_part = current->format == FORMAT_SPARSE ? PART_OFFSETS : PART_INDICES;
    for (Device *device = engine->devices; device < engine->devices + engine->device_count;
         device++) {
        for (int part = first_part; part < PART_COUNT; part++) {
            Buffer *component = current->components[COMPONENT_OF[part]];
            if (component) {
                choose_ancestors((KeptCopy){component, device},
                                 previous ? on_device(previous, device, part) : NONE,
                                 on_device(revision, device, part));
            }
        }
    }
}

Revision *revision_begin(Run *run, Matrix *current, Revision *previous) {
    SCOPED_REVISION *revision = memory_zeroed(run, 1, sizeof *revision);
    if (!revision) {
        return NULL;
    }
    revision->recipe = (Recipe){make_part, can_make_part, release_recipe};
    revision->references = 1;
    pthread_mutex_init(&revision->lock, NULL);

    if (previous) {
        pthread_mutex_lock(&previous->lock);
    }
    bool is_unmerged = previous && inherit_host(revision, previous);
    if (!run->engine->unified_device) {
        inherit_devices(run->engine, revision, current, previous);
    }
    if (previous) {
        pthread_mutex_unlock(&previous->lock);
    }
    return is_unmerged || start_host(run, revision, current) ? revision_retain(revision) : NULL;
}

DeltaSearch revision_search(const Revision *revision) {
    return (DeltaSearch){.base = &revision->base, .stack = revision->ancestors[PART_INDICES].since};
}

static bool is_in_use(const Revision *revision, int i) {
    return i == PART_VALUES ? revision->has_values : revision->ancestors[i].copy.buffer != NULL;
}

/* Ancestors that shared a stack share the next one. */
static bool push_on_all(Run *run, Revision *revision, Delta *delta) {
    Delta *pushed[ANCESTOR_COUNT] = {0};
    for (int i = 0; i < ANCESTOR_COUNT && !failed(&run->error); i++) {
        Delta *stack = revision->ancestors[i].since;
        int like = 0;
        while (like < i && !(pushed[like] && revision->ancestors[like].since == stack)) {
            like++;
        }
        if (is_in_use(revision, i)) {
            pushed[i] = like < i ? delta_retain(pushed[like]) : delta_push(run, stack, delta);
        }
    }
    for (int i = 0; i < ANCESTOR_COUNT; i++) {
        delta_release(revision->ancestors[i].since);
        revision->ancestors[i].since = pushed[i];
    }
    return !failed(&run->error);
}

static bool defer_part(Run *run, Revision *revision, int part, uint64_t count, size_t size,
                       Matrix *next) {
    Buffer *buffer = buffer_defer(run, count, size, &revision->recipe, part);
    next->components[COMPONENT_OF[part]] = buffer;
    return buffer && revision_retain(revision);
}

static bool give_rows(Run *run, Revision *revision, const Delta *delta, Matrix *next) {
    if (revision->base.format == FORMAT_SPARSE) {
        return defer_part(run, revision, PART_OFFSETS, (uint64_t)next->rows + 1,
                          next->wide_offsets ? sizeof(uint64_t) : sizeof(uint32_t), next);
    }
    next->format = FORMAT_HYPERSPARSE;
    bool done = merge_listed_rows(run, delta, &revision->base, next->wide_offsets, next);
    ancestor_clear(on_host(revision, PART_OFFSETS));
    return done;
}

bool revision_finish(Run *run, Revision *revision, Delta *delta, bool has_values, Matrix *next) {
    revision->wide_offsets = next->wide_offsets;
    revision->has_values = has_values;
    return push_on_all(run, revision, delta) && give_rows(run, revision, delta, next) &&
           defer_part(run, revision, PART_INDICES, next->entries, sizeof(uint32_t), next) &&
           (!has_values ||
            defer_part(run, revision, PART_VALUES, next->entries, type_size(next->type), next));
}

bool revision_is_due(Revision *revision) {
    return !is_within(on_host(revision, PART_INDICES)->since, ENTRIES_PER_HOST_EDIT);
}
