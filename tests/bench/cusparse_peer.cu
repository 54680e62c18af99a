/* The benchmark's GPU peer. It shares only the generators' draws with the daemon.
 *
 *   cusparse_peer copy                    the device's copy rate
 *   cusparse_peer spmv KIND SIZE FOLDER   cuSPARSE's times; each y goes to a file in FOLDER
 *   cusparse_peer triangles KIND SIZE     the count, by a plain method, to check answers with
 *
 * Each prints one JSON object. */
#include <cusparse.h>
#include <thrust/device_vector.h>
#include <thrust/host_vector.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/remove.h>
#include <thrust/sort.h>
#include <thrust/tabulate.h>
#include <thrust/transform_reduce.h>
#include <thrust/unique.h>

#include <algorithm>
#include <cstdio>
#include <fstream>
#include <stdexcept>
#include <string>
#include <vector>

extern "C" {
#include "engine/graph/generator.h"
}

using thrust::device_vector;

constexpr int WARM_UPS = 3;
constexpr int REPEATS = 21;
constexpr uint64_t SEED = 1;

static void require(cudaError_t status) {
    if (status != cudaSuccess) {
        throw std::runtime_error(cudaGetErrorString(status));
    }
}

static void require(cusparseStatus_t status) {
    if (status != CUSPARSE_STATUS_SUCCESS) {
        throw std::runtime_error(cusparseGetErrorString(status));
    }
}

template <typename T> static T *address(device_vector<T> &items) {
    return thrust::raw_pointer_cast(items.data());
}

template <typename Work> static float median_ms(Work work) {
    cudaEvent_t start, stop;
    require(cudaEventCreate(&start));
    require(cudaEventCreate(&stop));
    std::vector<float> times(WARM_UPS + REPEATS);
    for (float &time : times) {
        require(cudaEventRecord(start));
        work();
        require(cudaEventRecord(stop));
        require(cudaEventSynchronize(stop));
        require(cudaEventElapsedTime(&time, start, stop));
    }
    require(cudaEventDestroy(start));
    require(cudaEventDestroy(stop));
    std::sort(times.begin() + WARM_UPS, times.end());
    return times[WARM_UPS + REPEATS / 2];
}

static Generator read_generator(const std::string &kind, const std::string &size) {
#define KIND_NAME(constant, name) name,
    const std::vector<std::string> kinds = {GENERATOR_LIST(KIND_NAME)};
    auto found = std::find(kinds.begin(), kinds.end(), kind);
    if (found == kinds.end()) {
        throw std::runtime_error("there is no generator named " + kind);
    }
    Generator generator = {};
    generator.kind = GeneratorKind(found - kinds.begin());
    generator.spokes = generator.width = generator.scale = std::stoll(size);
    generator.edge_factor = 16;
    generator.seed = SEED;
    generator.type = TYPE_FP64;
    return generator;
}

/* Entries as sorted keys: the row in the upper half, the column in the lower. */
struct Pattern {
    int rows;
    device_vector<uint64_t> keys;
    device_vector<int> offsets;
    device_vector<int> columns;
};

static void index_rows(Pattern &pattern) {
    const uint64_t *keys = address(pattern.keys);
    uint64_t count = pattern.keys.size();
    if (count > INT32_MAX) {
        throw std::runtime_error("the graph has too many entries for 32-bit offsets");
    }
    pattern.offsets.resize(pattern.rows + 1);
    pattern.columns.resize(count);
    thrust::tabulate(pattern.offsets.begin(), pattern.offsets.end(),
                     [=] __host__ __device__(uint64_t row) {
                         return int(lower_bound_u64(keys, 0, count, row << 32));
                     });
    thrust::tabulate(
        pattern.columns.begin(), pattern.columns.end(),
        [=] __host__ __device__(uint64_t entry) { return int(uint32_t(keys[entry])); });
}

static Pattern generate(Generator generator) {
    Pattern pattern = {int(generator_vertices(&generator)), {}, {}, {}};
    device_vector<uint64_t> &keys = pattern.keys;
    keys.resize(2 * generator_draws(&generator));
    thrust::tabulate(keys.begin(), keys.end(), [=] __host__ __device__(uint64_t slot) {
        Draw draw = generator_draw(&generator, slot / 2);
        uint64_t from = draw.from;
        uint64_t to = draw.to;
        uint64_t key = slot % 2 ? to << 32 | from : from << 32 | to;
        return from == NO_INDEX ? UINT64_MAX : key;
    });
    thrust::sort(keys.begin(), keys.end());
    keys.erase(thrust::unique(keys.begin(), keys.end()), keys.end());
    if (keys.back() == UINT64_MAX) {
        keys.pop_back();
    }
    index_rows(pattern);
    return pattern;
}

template <typename T>
static float time_algorithm(Pattern &a, T *values, T *x, T *y, cusparseSpMVAlg_t algorithm) {
    const cudaDataType type = sizeof(T) == 4 ? CUDA_R_32F : CUDA_R_64F;
    const cusparseOperation_t plain = CUSPARSE_OPERATION_NON_TRANSPOSE;
    const T one = 1;
    const T zero = 0;
    cusparseHandle_t handle;
    cusparseSpMatDescr_t matrix;
    cusparseDnVecDescr_t in, out;
    require(cusparseCreate(&handle));
    require(cusparseCreateCsr(&matrix, a.rows, a.rows, a.columns.size(), address(a.offsets),
                              address(a.columns), values, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                              CUSPARSE_INDEX_BASE_ZERO, type));
    require(cusparseCreateDnVec(&in, a.rows, x, type));
    require(cusparseCreateDnVec(&out, a.rows, y, type));

    auto call = [&](auto function, auto last) {
        require(function(handle, plain, &one, matrix, in, &zero, out, type, algorithm, last));
    };
    size_t bytes = 0;
    call(cusparseSpMV_bufferSize, &bytes);
    device_vector<char> scratch(bytes + 1);
    call(cusparseSpMV_preprocess, address(scratch));
    float time = median_ms([&] { call(cusparseSpMV, address(scratch)); });

    require(cusparseDestroyDnVec(out));
    require(cusparseDestroyDnVec(in));
    require(cusparseDestroySpMat(matrix));
    require(cusparseDestroy(handle));
    return time;
}

/* The better of cuSPARSE's two algorithms for CSR. x is the same as input_vector in graphs.py. */
template <typename T>
static float time_spmv(Pattern &a, Generator generator, bool weighted, const std::string &path) {
    device_vector<T> values(a.keys.size()), x(a.rows), y(a.rows);
    thrust::transform(a.keys.begin(), a.keys.end(), values.begin(),
                      [=] __host__ __device__(uint64_t key) {
                          Scalar weight = generator_weight(&generator, key >> 32, uint32_t(key));
                          return T(weighted ? weight.as.fp64 : 1);
                      });
    thrust::tabulate(x.begin(), x.end(),
                     [] __host__ __device__(uint64_t index) { return T(index % 1021 + 1) / 1024; });
    float best = INFINITY;
    for (cusparseSpMVAlg_t algorithm : {CUSPARSE_SPMV_CSR_ALG1, CUSPARSE_SPMV_CSR_ALG2}) {
        best =
            std::min(best, time_algorithm(a, address(values), address(x), address(y), algorithm));
    }
    thrust::host_vector<T> answer = y;
    std::ofstream file(path, std::ios::binary);
    file.exceptions(std::ios::failbit | std::ios::badbit);
    file.write(reinterpret_cast<const char *>(answer.data()), answer.size() * sizeof(T));
    file.close();
    return best;
}

static void report_spmv(Generator generator, const std::string &folder) {
    Pattern a = generate(generator);
    float fp32 = time_spmv<float>(a, generator, true, folder + "/fp32");
    float fp64 = time_spmv<double>(a, generator, true, folder + "/fp64");
    float unweighted = time_spmv<float>(a, generator, false, folder + "/unweighted");
    printf("{\"entries\": %zu, \"fp32\": %g, \"fp64\": %g, \"unweighted\": %g}\n", a.keys.size(),
           fp32, fp64, unweighted);
}

static void keep_edges_toward_higher_degree(Pattern &graph) {
    const int *offsets = address(graph.offsets);
    auto points_down = [=] __host__ __device__(uint64_t key) {
        uint32_t from = key >> 32;
        uint32_t to = uint32_t(key);
        int rise = (offsets[to + 1] - offsets[to]) - (offsets[from + 1] - offsets[from]);
        return rise < 0 || (rise == 0 && to <= from);
    };
    device_vector<uint64_t> &keys = graph.keys;
    keys.erase(thrust::remove_if(keys.begin(), keys.end(), points_down), keys.end());
    index_rows(graph);
}

/* Each edge looks up its target's neighbours among its source's, shared among several threads. */
static void report_triangles(Generator generator) {
    constexpr uint64_t SHARERS = 8;
    Pattern graph = generate(generator);
    keep_edges_toward_higher_degree(graph);
    const uint64_t *keys = address(graph.keys);
    const int *offsets = address(graph.offsets);
    const uint32_t *columns = reinterpret_cast<const uint32_t *>(address(graph.columns));
    auto count_share = [=] __host__ __device__(uint64_t share) -> uint64_t {
        uint32_t from = keys[share / SHARERS] >> 32;
        uint32_t to = uint32_t(keys[share / SHARERS]);
        uint64_t found = 0;
        uint64_t end = offsets[from + 1];
        for (int i = offsets[to] + int(share % SHARERS); i < offsets[to + 1]; i += SHARERS) {
            uint64_t position = lower_bound_u32(columns, offsets[from], end, columns[i]);
            found += position < end && columns[position] == columns[i];
        }
        return found;
    };
    thrust::counting_iterator<uint64_t> first(0);
    uint64_t total = thrust::transform_reduce(first, first + graph.keys.size() * SHARERS,
                                              count_share, uint64_t(0), cuda::std::plus<>());
    printf("{\"triangles\": %llu}\n", (unsigned long long)total);
}

static void report_copy_rate() {
    const size_t bytes = size_t(1) << 30;
    device_vector<char> from(bytes), to(bytes);
    float time = median_ms([&] {
        require(cudaMemcpyAsync(address(to), address(from), bytes, cudaMemcpyDeviceToDevice));
    });
    printf("{\"gb_per_s\": %g}\n", 2 * double(bytes) / time / 1e6);
}

int main(int count, char **arguments) try {
    std::string task = count > 1 ? arguments[1] : "";
    if (task == "copy" && count == 2) {
        report_copy_rate();
    } else if (task == "spmv" && count == 5) {
        report_spmv(read_generator(arguments[2], arguments[3]), arguments[4]);
    } else if (task == "triangles" && count == 4) {
        report_triangles(read_generator(arguments[2], arguments[3]));
    } else {
        throw std::runtime_error("give one of: copy; spmv KIND SIZE FOLDER; triangles KIND SIZE");
    }
    return 0;
} catch (const std::exception &error) {
    fprintf(stderr, "cusparse_peer: %s\n", error.what());
    return 1;
}
