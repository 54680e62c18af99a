#include "cuda/compiler/nvrtc.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "engine/base/portable.h"

enum { NVRTC_SUCCESS = 0, MAX_KERNEL_HEADERS = 128 };

typedef struct NvrtcProgram NvrtcProgram;

/* The few parts of its interface that are needed, as they have stood since CUDA 11.1. */
static struct {
    int (*create)(NvrtcProgram **program, const char *source, const char *name, int header_count,
                  const char *const *headers, const char *const *paths);
    int (*destroy)(NvrtcProgram **program);
    int (*add_name)(NvrtcProgram *program, const char *instance);
    int (*compile)(NvrtcProgram *program, int option_count, const char *const *options);
    int (*get_symbol)(NvrtcProgram *program, const char *instance, const char **symbol);
    int (*get_image_size)(NvrtcProgram *program, size_t *size);
    int (*get_image)(NvrtcProgram *program, char *image);
    int (*get_log_size)(NvrtcProgram *program, size_t *size);
    int (*get_log)(NvrtcProgram *program, char *log);
    const char *(*error_string)(int result);
} nvrtc;

#define FIND(library, name, member) (*(void **)&nvrtc.member = dlsym(library, name))

static bool load(const char *file) {
    void *library = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    return library && FIND(library, "nvrtcCreateProgram", create) &&
           FIND(library, "nvrtcDestroyProgram", destroy) &&
           FIND(library, "nvrtcAddNameExpression", add_name) &&
           FIND(library, "nvrtcCompileProgram", compile) &&
           FIND(library, "nvrtcGetLoweredName", get_symbol) &&
           FIND(library, "nvrtcGetCUBINSize", get_image_size) &&
           FIND(library, "nvrtcGetCUBIN", get_image) &&
           FIND(library, "nvrtcGetProgramLogSize", get_log_size) &&
           FIND(library, "nvrtcGetProgramLog", get_log) &&
           FIND(library, "nvrtcGetErrorString", error_string);
}

const char *nvrtc_open(int major_version) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static bool has_tried;
    static char problem[192];
    pthread_mutex_lock(&lock);
    if (!has_tried) {
        has_tried = true;
        char file[32];
        snprintf(file, sizeof file, "libnvrtc.so.%d", major_version);
        if (!load(file)) {
            snprintf(problem, sizeof problem,
                     "the job's GPU kernels need NVRTC, which could not be loaded (%.110s)",
                     dlerror());
        }
    }
    pthread_mutex_unlock(&lock);
    return problem[0] ? problem : NULL;
}

static int create_program(const char *source, NvrtcProgram **program) {
    const char *texts[MAX_KERNEL_HEADERS];
    const char *paths[MAX_KERNEL_HEADERS];
    int count = 0;
    for (; count < MAX_KERNEL_HEADERS && KERNEL_HEADERS[count].path; count++) {
        texts[count] = KERNEL_HEADERS[count].text;
        paths[count] = KERNEL_HEADERS[count].path;
    }
    return nvrtc.create(program, source, "kernel.cu", count, texts, paths);
}

static bool fail_with_log(NvrtcProgram *program, int result, Error *error) {
    size_t size = 0;
    char *log =
        program && nvrtc.get_log_size(program, &size) == NVRTC_SUCCESS ? calloc(size + 1, 1) : NULL;
    bool has_log = log && nvrtc.get_log(program, log) == NVRTC_SUCCESS;
    fail(error, STATUS_NO_DEVICE, "NVRTC could not compile a kernel (%s): %.400s",
         nvrtc.error_string(result), has_log ? log : "");
    free(log);
    return false;
}

static bool take_cubin(NvrtcProgram *program, const char *instance, Cubin *cubin, Error *error) {
    const char *symbol = NULL;
    size_t size = 0;
    int result = nvrtc.get_symbol(program, instance, &symbol);
    result = result == NVRTC_SUCCESS ? nvrtc.get_image_size(program, &size) : result;
    if (result != NVRTC_SUCCESS) {
        return fail_with_log(program, result, error);
    }
    *cubin = (Cubin){malloc(size), strdup(symbol)};
    if (!cubin->image || !cubin->symbol) {
        return fail(error, STATUS_NO_MEMORY, "the system refused memory for a kernel");
    }
    result = nvrtc.get_image(program, cubin->image);
    return result == NVRTC_SUCCESS || fail_with_log(program, result, error);
}

bool nvrtc_compile(const char *source, const char *instance, int architecture, Cubin *cubin,
                   Error *error) {
    char target[32];
    snprintf(target, sizeof target, "-arch=sm_%d", architecture);
    /* With no fused multiply-add, an expression rounds as it does on the CPU. */
    const char *options[] = {target,         "-std=c++17", "-default-device", "--device-int128",
                             "--fmad=false", "-w"};
    *cubin = (Cubin){0};
    NvrtcProgram *program = NULL;
    int result = create_program(source, &program);
    result = result == NVRTC_SUCCESS ? nvrtc.add_name(program, instance) : result;
    result = result == NVRTC_SUCCESS ? nvrtc.compile(program, COUNT_OF(options), options) : result;
    bool compiled = result == NVRTC_SUCCESS ? take_cubin(program, instance, cubin, error)
                                            : fail_with_log(program, result, error);
    if (program) {
        nvrtc.destroy(&program);
    }
    if (!compiled) {
        cubin_free(cubin);
    }
    return compiled;
}

void cubin_free(Cubin *cubin) {
    free(cubin->image);
    free(cubin->symbol);
    *cubin = (Cubin){0};
}
