/* The peer's matrices: generated as the daemon's are, or read from a file. */
#pragma once

#include <thrust/sort.h>
#include <thrust/transform.h>
#include <thrust/unique.h>

#include <fstream>

#include "tests/bench/peer/support.cuh"

extern "C" {
#include "engine/matrix/generator.h"
}

constexpr uint64_t SEED = 1;

struct DeviceCsr {
    int rows = 0;
    int cols = 0;
    device_vector<int> offsets;
    device_vector<int> columns;
    device_vector<float> weights;
};

static Generator read_generator(const std::string &kind, int64_t size, int64_t edge_factor) {
#define KIND_NAME(constant, name) name,
    const std::vector<std::string> kinds = {GENERATOR_LIST(KIND_NAME)};
    auto found = std::find(kinds.begin(), kinds.end(), kind);
    if (found == kinds.end()) {
        throw std::runtime_error("there is no generator named " + kind);
    }
    Generator generator = {};
    generator.kind = GeneratorKind(found - kinds.begin());
    generator.spokes = generator.width = generator.scale = size;
    generator.edge_factor = edge_factor;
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

static DeviceCsr generate_matrix(Generator generator) {
    Pattern pattern = generate(generator);
    device_vector<float> weights(pattern.keys.size());
    thrust::transform(pattern.keys.begin(), pattern.keys.end(), weights.begin(),
                      [=] __host__ __device__(uint64_t key) {
                          Scalar weight = generator_weight(&generator, key >> 32, uint32_t(key));
                          return float(weight.as.fp64);
                      });
    return {pattern.rows, pattern.rows, std::move(pattern.offsets), std::move(pattern.columns),
            std::move(weights)};
}

/* `count` items from a position in a file. */
template <typename T>
static device_vector<T> read_array(const std::string &path, size_t position, size_t count) {
    std::ifstream file(path, std::ios::binary);
    file.exceptions(std::ios::failbit | std::ios::badbit);
    file.seekg(position);
    device_vector<T> items(count);
    std::vector<T> piece(1 << 20);
    for (size_t done = 0; done < count; done += piece.size()) {
        size_t bytes = std::min(piece.size(), count - done) * sizeof(T);
        file.read(reinterpret_cast<char *>(piece.data()), bytes);
        require(cudaMemcpy(address(items) + done, piece.data(), bytes, cudaMemcpyHostToDevice));
    }
    return items;
}

template <typename T> static auto describe_csr(DeviceCsr &a, T *values) {
    cusparseSpMatDescr_t matrix;
    require(cusparseCreateCsr(&matrix, a.rows, a.cols, a.columns.size(), address(a.offsets),
                              address(a.columns), values, INDEX, INDEX, FROM_ZERO, TYPE_OF<T>));
    return owned(matrix, cusparseDestroySpMat);
}
