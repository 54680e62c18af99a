/* Which task starts next, on a host and three devices with a long and a short worker each. */
#include "daemon/work/queue.h"
#include "tests/unit/support/fixture.h"

enum { DEVICES = 3, BUDGET = 800 };

typedef struct {
    Engine engine;
    TaskQueue queue;
    Task tasks[16];
    int task_count;
} Scene;

static int open_scene(void **state) {
    static Scene scene;
    scene = (Scene){.engine = {.device_count = DEVICES}};
    scene.engine.host = (Device){.position = HOST_POSITION, .budget = UINT64_MAX};
    for (int i = 0; i < DEVICES; i++) {
        scene.engine.devices[i] = (Device){.position = i, .budget = BUDGET};
    }
    queue_init(&scene.queue, &scene.engine);
    for (int i = 0; i <= DEVICES; i++) {
        queue_add_worker(&scene.queue, scene.queue.resources[i].device, true);
        queue_add_worker(&scene.queue, scene.queue.resources[i].device, false);
    }
    *state = &scene;
    return 0;
}

static void start_all(Scene *scene) {
    while (queue_start_next(&scene->queue, 0)) {
    }
}

static Task *submit(Scene *scene, int position, Task description) {
    Task *task = &scene->tasks[scene->task_count++];
    *task = description;
    task->device = &scene->engine.devices[position];
    queue_add(&scene->queue, task);
    start_all(scene);
    return task;
}

static void end(Scene *scene, Task *task) {
    assert_false(task->is_queued);
    queue_end(&scene->queue, task);
    for (int i = 0; i <= DEVICES; i++) {
        if (task_uses(task, i)) {
            queue_offer_worker(&scene->queue, scene->queue.resources[i].device, task->is_long);
        }
    }
    start_all(scene);
}

static void a_task_on_several_devices_takes_all_at_once_and_is_not_starved(void **state) {
    Scene *scene = *state;
    Task *first = submit(scene, 1, (Task){.is_long = true});
    Task *both = submit(scene, 0, (Task){.is_long = true, .partners = 1U << 1});
    Task *later = submit(scene, 0, (Task){.is_long = true});
    assert_true(both->is_queued && later->is_queued);
    assert_false(submit(scene, 0, (Task){0})->is_queued);
    assert_false(submit(scene, 2, (Task){.is_long = true})->is_queued);
    end(scene, first);
    assert_true(!both->is_queued && later->is_queued);
    assert_int_equal(queue_occupancy(&scene->queue, &scene->engine.devices[1]).running, 1);
    assert_true(submit(scene, 1, (Task){.is_long = true})->is_queued);
    end(scene, both);
    assert_int_equal(scene->queue.waiting_count, 0);
}

static void a_task_waits_for_memory_and_small_ones_pass_it(void **state) {
    Scene *scene = *state;
    Task *running = submit(scene, 0, (Task){.is_long = true, .claim_bytes = 500});
    Task *large = submit(scene, 0, (Task){.claim_bytes = 400});
    Task *small = submit(scene, 0, (Task){.claim_bytes = 300});
    Task *next_long = submit(scene, 0, (Task){.is_long = true, .claim_bytes = 500});
    assert_true(large->is_queued && !small->is_queued);
    end(scene, small);
    end(scene, running);
    assert_true(!large->is_queued && next_long->is_queued);
}

static void a_waiting_tasks_memory_is_not_given_to_a_later_one(void **state) {
    Scene *scene = *state;
    Task *running = submit(scene, 0, (Task){.claim_bytes = 300});
    Task *large = submit(scene, 0, (Task){.is_long = true, .claim_bytes = 600});
    Task *later = submit(scene, 0, (Task){.is_long = true, .claim_bytes = 300});
    assert_true(large->is_queued && later->is_queued);
    end(scene, running);
    assert_false(large->is_queued);
}

static void an_estimate_beyond_the_budget_still_runs_and_leaves_room_for_small_ones(void **state) {
    Scene *scene = *state;
    assert_false(submit(scene, 0, (Task){.is_long = true, .claim_bytes = UINT64_MAX})->is_queued);
    assert_true(submit(scene, 0, (Task){.claim_bytes = BUDGET / 8 + 1})->is_queued);
    assert_false(submit(scene, 0, (Task){.claim_bytes = BUDGET / 8})->is_queued);
}

static void a_task_that_runs_alone_stops_short_work_only_at_the_last(void **state) {
    Scene *scene = *state;
    Task *running = submit(scene, 0, (Task){.is_long = true});
    Task *alone = submit(scene, 0, (Task){.is_long = true, .runs_alone = true});
    Task *passer = submit(scene, 0, (Task){0});
    Task *urgent = submit(scene, 0, (Task){.priority = 9});
    assert_true(!passer->is_queued && running->ran_concurrently && passer->ran_concurrently);
    end(scene, running);
    assert_true(alone->is_queued);
    end(scene, passer);
    assert_true(!alone->is_queued && !alone->ran_concurrently && urgent->is_queued);
    assert_false(submit(scene, 1, (Task){0})->is_queued);
    end(scene, alone);
    assert_false(urgent->is_queued);
}

static void in_unified_mode_alone_means_on_all_devices(void **state) {
    Scene *scene = *state;
    scene->engine.unified_device = &scene->engine.devices[0];
    Task *elsewhere = submit(scene, 1, (Task){0});
    Task *alone = submit(scene, 0, (Task){.is_long = true, .runs_alone = true});
    assert_true(alone->is_queued && submit(scene, 2, (Task){0})->is_queued);
    end(scene, elsewhere);
    assert_false(alone->is_queued);
}

static void the_backlog_is_what_is_left_of_the_work_ahead(void **state) {
    Scene *scene = *state;
    submit(scene, 0, (Task){.is_long = true, .estimate_ms = 100});
    submit(scene, 0, (Task){.is_long = true, .estimate_ms = 7});
    submit(scene, 0, (Task){.is_long = true, .is_warmup = true});
    Backlog backlog = queue_backlog(&scene->queue, 0, 30);
    assert_float_equal(backlog.devices[0].long_ms, 77, 0);
    assert_float_equal(backlog.devices[0].short_ms + backlog.devices[1].long_ms, 0, 0);
    assert_float_equal(queue_backlog(&scene->queue, 1, 30).devices[0].long_ms, 70, 0);
    assert_float_equal(queue_backlog(&scene->queue, 1, 1000).devices[0].long_ms, 500, 0);
    assert_int_equal(scene->queue.waiting_count, 1);
}

#define SCENE(test) cmocka_unit_test_setup(test, open_scene)

int main(void) {
    const struct CMUnitTest tests[] = {
        SCENE(a_task_on_several_devices_takes_all_at_once_and_is_not_starved),
        SCENE(a_task_waits_for_memory_and_small_ones_pass_it),
        SCENE(a_waiting_tasks_memory_is_not_given_to_a_later_one),
        SCENE(an_estimate_beyond_the_budget_still_runs_and_leaves_room_for_small_ones),
        SCENE(a_task_that_runs_alone_stops_short_work_only_at_the_last),
        SCENE(in_unified_mode_alone_means_on_all_devices),
        SCENE(the_backlog_is_what_is_left_of_the_work_ahead),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
