/* The benchmark's GPU peer. It shares only the generators' draws with the daemon.
 *
 * It reads a command from each line of its input, and answers with one line of JSON.
 *
 *   copy                               the device's copy rate
 *   triangles KIND SIZE EDGE_FACTOR    the count in a generated graph
 *   generate KIND SIZE EDGE_FACTOR     holds that graph as A
 *   read ROWS COLS ENTRIES O C V PATH  holds a file's CSR arrays, which start at bytes O, C and V
 *   spmv VALUES csr|sell|bsr NUMBER    VALUES is fp32, fp64 or unweighted
 *   spmm WIDTH csr NUMBER
 *   sddmm WIDTH transposed|by-column
 *   spgemm csr NUMBER
 *   solve DIAGONAL ITERATIONS csr|sell NUMBER
 *   save FIRST COUNT PATH              writes some of the last product's values
 *   drop                               frees A and that product
 *
 * A product answers with `ms` and `count`, and a failure with `error` and whether it is `fatal`. */
#include <iostream>
#include <sstream>

#include "tests/bench/peer/dense.cuh"
#include "tests/bench/peer/solver.cuh"
#include "tests/bench/peer/spgemm.cuh"
#include "tests/bench/peer/spmv.cuh"
#include "tests/bench/peer/triangles.cuh"

struct Held {
    DeviceCsr a;
    device_vector<float> fp32_product;
    device_vector<double> fp64_product;
};

template <typename T = std::string> static T next(std::istream &words) {
    T word;
    if (!(words >> word)) {
        throw std::runtime_error("the command lacks an argument");
    }
    return word;
}

/* The rest of the line, which may have spaces. */
static std::string next_path(std::istream &words) {
    std::string path;
    std::getline(words >> std::ws, path);
    return path;
}

static Generator next_generator(std::istream &words) {
    std::string kind = next(words);
    int64_t size = next<int64_t>(words);
    return read_generator(kind, size, next<int64_t>(words));
}

static DeviceCsr next_file(std::istream &words) {
    int rows = next<int>(words);
    int cols = next<int>(words);
    size_t entries = next<size_t>(words);
    size_t offsets_at = next<size_t>(words);
    size_t columns_at = next<size_t>(words);
    size_t weights_at = next<size_t>(words);
    std::string path = next_path(words);
    return {rows, cols, read_array<int>(path, offsets_at, rows + 1),
            read_array<int>(path, columns_at, entries),
            read_array<float>(path, weights_at, entries)};
}

template <typename T> static std::string field(const std::string &name, T value) {
    return "\"" + name + "\": " + std::to_string(value);
}

template <typename T> static std::string keep(Timed<T> product, device_vector<T> &place) {
    place.swap(product.values);
    return field("ms", product.ms) + ", " + field("count", place.size());
}

template <typename T>
static void save(device_vector<T> &values, size_t first, size_t count, const std::string &path) {
    first = std::min(first, values.size());
    std::vector<T> part(std::min(count, values.size() - first));
    size_t bytes = part.size() * sizeof(T);
    require(cudaMemcpy(part.data(), address(values) + first, bytes, cudaMemcpyDeviceToHost));
    std::ofstream file(path, std::ios::binary);
    file.exceptions(std::ios::failbit | std::ios::badbit);
    file.write(reinterpret_cast<const char *>(part.data()), bytes);
    file.close();
}

static double copy_rate() {
    const size_t bytes = size_t(1) << 30;
    device_vector<char> from(bytes), to(bytes);
    double ms = median_ms([&] {
        require(cudaMemcpyAsync(address(to), address(from), bytes, cudaMemcpyDeviceToDevice));
    });
    return 2 * double(bytes) / ms / 1e6;
}

static double pinned_rate() {
    const size_t bytes = size_t(1) << 30;
    device_vector<char> to(bytes);
    void *from = nullptr;
    require(cudaMallocHost(&from, bytes));
    double ms = median_ms(
        [&] { require(cudaMemcpyAsync(address(to), from, bytes, cudaMemcpyHostToDevice)); });
    require(cudaFreeHost(from));
    return double(bytes) / ms / 1e6;
}

static std::string multiply(cusparseHandle_t handle, Held &held, const std::string &task,
                            std::istream &words) {
    held.fp32_product = device_vector<float>();
    held.fp64_product = device_vector<double>();
    if (task == "spmv") {
        std::string values = next(words);
        std::string layout = next(words);
        int number = next<int>(words);
        if (values == "fp64") {
            return keep(spmv<double>(handle, held.a, true, layout, number), held.fp64_product);
        }
        return keep(spmv<float>(handle, held.a, values == "fp32", layout, number),
                    held.fp32_product);
    }
    if (task == "spmm") {
        int width = next<int>(words);
        next(words);
        return keep(spmm(handle, held.a, width, next<int>(words)), held.fp32_product);
    }
    if (task == "sddmm") {
        int width = next<int>(words);
        return keep(sddmm(handle, held.a, width, next(words) == "transposed"), held.fp32_product);
    }
    if (task == "spgemm") {
        next(words);
        return keep(spgemm(handle, held.a, next<int>(words)), held.fp32_product);
    }
    if (task == "solve") {
        float diagonal = next<float>(words);
        int iterations = next<int>(words);
        std::string layout = next(words);
        return keep(
            conjugate_gradient(handle, held.a, diagonal, iterations, layout, next<int>(words)),
            held.fp32_product);
    }
    throw std::runtime_error("there is no such command");
}

/* Returns the answer's fields. */
static std::string obey(cusparseHandle_t handle, Held &held, std::istream &words) {
    std::string task = next(words);
    if (task == "copy") {
        return field("gb_per_s", copy_rate());
    }
    if (task == "pinned") {
        return field("gb_per_s", pinned_rate());
    }
    if (task == "triangles") {
        return field("triangles", count_triangles(next_generator(words)));
    }
    if (task == "generate" || task == "read") {
        held.a = task == "read" ? next_file(words) : generate_matrix(next_generator(words));
        return field("entries", held.a.columns.size());
    }
    if (task == "save") {
        size_t first = next<size_t>(words);
        size_t count = next<size_t>(words);
        if (held.fp64_product.empty()) {
            save(held.fp32_product, first, count, next_path(words));
        } else {
            save(held.fp64_product, first, count, next_path(words));
        }
        return "";
    }
    if (task == "drop") {
        held = Held();
        return "";
    }
    return multiply(handle, held, task, words);
}

int main() try {
    cusparseHandle_t handle;
    require(cusparseCreate(&handle));
    Held held;
    for (std::string line; std::getline(std::cin, line);) {
        std::istringstream words(line);
        std::string fields;
        try {
            fields = obey(handle, held, words);
        } catch (const std::exception &error) {
            /* An error that outlasts being read, such as a bad address, has broken the context. */
            cudaGetLastError();
            bool fatal = cudaDeviceSynchronize() != cudaSuccess;
            fields = "\"error\": \"" + std::string(error.what()) + "\", " + field("fatal", fatal);
        }
        std::cout << "{" << fields << "}" << std::endl;
    }
    return 0;
} catch (const std::exception &error) {
    std::cerr << "cusparse_peer: " << error.what() << std::endl;
    return 1;
}
