// Apache Arrow's readers and writers, as engine/io/arrow/module.h describes them. Arrow's headers
// are slow to compile, so this is one file, and all that can be done in C is done in the engine.
#include <arrow/array/array_dict.h>
#include <arrow/buffer.h>
#include <arrow/c/abi.h>
#include <arrow/c/bridge.h>
#include <arrow/io/interfaces.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>
#include <arrow/util/future.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <parquet/arrow/writer.h>
#include <unistd.h>

#include "engine/io/arrow/module.h"

using arrow::Buffer;
using arrow::RecordBatch;
using arrow::Result;
using arrow::Status;
using std::shared_ptr;

namespace {

// Takes its memory from the daemon, which keeps the accounts.
class HostPool final : public arrow::MemoryPool {
  public:
    explicit HostPool(const ArrowHost &daemon) : host(daemon) {
    }

    // The block's own address is kept just before the aligned one.
    Status Allocate(int64_t size, int64_t alignment, uint8_t **out) override {
        uint64_t room = uint64_t(size) + alignment + sizeof(void *);
        void *block = size < 0 ? nullptr : host.allocate(host.context, room);
        if (!block) {
            return size < 0 ? Status::Invalid("a size is negative") : Status::OutOfMemory("");
        }
        uint8_t *start = static_cast<uint8_t *>(block) + sizeof block;
        *out = start + -reinterpret_cast<uintptr_t>(start) % alignment;
        memcpy(*out - sizeof block, &block, sizeof block);
        return Status::OK();
    }

    Status Reallocate(int64_t before, int64_t size, int64_t alignment, uint8_t **memory) override {
        uint8_t *moved = nullptr;
        ARROW_RETURN_NOT_OK(Allocate(size, alignment, &moved));
        memcpy(moved, *memory, std::min(before, size));
        Free(*memory, before, alignment);
        *memory = moved;
        return Status::OK();
    }

    void Free(uint8_t *memory, int64_t, int64_t) override {
        void *block = nullptr;
        memcpy(&block, memory - sizeof block, sizeof block);
        host.free(block);
    }

    int64_t bytes_allocated() const override {
        return 0;
    }
    int64_t total_bytes_allocated() const override {
        return 0;
    }
    int64_t num_allocations() const override {
        return 0;
    }
    std::string backend_name() const override {
        return "sparsed";
    }

    const ArrowHost host;
};

// Arrow's own files read ahead on its threads, which may free a buffer after its pool has gone.
// This one does everything on the caller's.
class HostInput final : public arrow::io::RandomAccessFile {
  public:
    HostInput(ArrowInput daemon, HostPool *memory) : input(daemon), pool(memory) {
    }

    Result<int64_t> Read(int64_t wanted, void *out) override {
        ARROW_ASSIGN_OR_RAISE(int64_t count, within_file(wanted));
        if (input.bytes && count > 0) {
            memcpy(out, static_cast<const char *>(input.bytes) + position, count);
        }
        if (input.read && !input.read(input.context, input.start + position, out, count)) {
            return Status::IOError("it cannot be read");
        }
        for (int64_t done = 0; !input.bytes && !input.read && done < count;) {
            ssize_t got = TEMP_FAILURE_RETRY(pread(
                input.descriptor, static_cast<char *>(out) + done, count - done, position + done));
            if (got <= 0) {
                return Status::IOError(got < 0 ? strerror(errno) : "it shrank as it was read");
            }
            done += got;
        }
        position += count;
        return count;
    }

    Result<shared_ptr<Buffer>> Read(int64_t wanted) override {
        ARROW_ASSIGN_OR_RAISE(int64_t count, within_file(wanted));
        if (input.bytes) {
            position += count;
            return std::make_shared<Buffer>(
                static_cast<const uint8_t *>(input.bytes) + position - count, count);
        }
        ARROW_ASSIGN_OR_RAISE(shared_ptr<Buffer> buffer, arrow::AllocateBuffer(count, pool));
        ARROW_RETURN_NOT_OK(Read(count, buffer->mutable_data()));
        return buffer;
    }

    // Older versions of Arrow have only the second of these to override.
    using Reading = arrow::Future<shared_ptr<Buffer>>;
    Reading ReadAsync(const arrow::io::IOContext &, int64_t at, int64_t count, bool may_be_short) {
        Result<shared_ptr<Buffer>> read = ReadAt(at, count);
        bool is_short = read.ok() && (*read)->size() < count && !may_be_short;
        return Reading::MakeFinished(is_short ? Status::IOError("it ends early") : read);
    }
    Reading ReadAsync(const arrow::io::IOContext &context, int64_t at, int64_t count) override {
        return ReadAsync(context, at, count, false);
    }

    Status Seek(int64_t to) override {
        if (to < 0 || to > int64_t(input.size)) {
            return Status::IOError("an offset lies outside it");
        }
        position = to;
        return Status::OK();
    }
    Result<int64_t> Tell() const override {
        return position;
    }
    Result<int64_t> GetSize() override {
        return input.size;
    }
    Status Close() override {
        return Status::OK();
    }
    bool closed() const override {
        return false;
    }

  private:
    Result<int64_t> within_file(int64_t count) const {
        if (count < 0) {
            return Status::IOError("a size is negative");
        }
        return std::min<int64_t>(count, input.size - position);
    }

    ArrowInput input;
    HostPool *pool;
    int64_t position = 0;
};

class HostOutput final : public arrow::io::OutputStream {
  public:
    explicit HostOutput(ArrowOutput daemon) : output(daemon) {
    }

    Status Write(const void *bytes, int64_t count) override {
        written += count;
        is_closed = is_closed || (count > 0 && !output.write(output.context, bytes, count));
        return is_closed ? Status::IOError("the output is closed") : Status::OK();
    }
    Result<int64_t> Tell() const override {
        return written;
    }
    Status Close() override {
        is_closed = true;
        return Status::OK();
    }
    bool closed() const override {
        return is_closed;
    }

  private:
    ArrowOutput output;
    int64_t written = 0;
    bool is_closed = false;
};

ArrowFault fault_of(const Status &status) {
    if (status.IsOutOfMemory()) {
        return ARROW_OUT_OF_MEMORY;
    }
    return status.IsNotImplemented() ? ARROW_NOT_IMPLEMENTED : ARROW_FAILED;
}

// Runs work that gives a Status, and turns a failure of either kind into a complaint.
template <typename Work> bool attempt(const ArrowHost &host, Work work) noexcept {
    try {
        Status status = work();
        if (!status.ok()) {
            host.complain(host.context, fault_of(status), status.message().c_str());
        }
        return status.ok();
    } catch (const std::bad_alloc &) {
        host.complain(host.context, ARROW_OUT_OF_MEMORY, "");
    } catch (const std::exception &exception) {
        host.complain(host.context, ARROW_FAILED, exception.what());
    } catch (...) {
        host.complain(host.context, ARROW_FAILED, "Arrow gave no reason");
    }
    return false;
}

} // namespace

struct ArrowFile {
    HostPool pool;
    ArrowContainer container;
    ArrowInput input;
    shared_ptr<parquet::FileMetaData> footer = {};
};

// One of the three readers is set.
struct ArrowCursor {
    ArrowFile *file;
    int64_t most_rows;
    shared_ptr<arrow::Schema> schema = {};

    std::unique_ptr<parquet::arrow::FileReader> parquet = {};
    shared_ptr<arrow::io::InputStream> stream = {};
    shared_ptr<arrow::ipc::RecordBatchFileReader> ipc_file = {};
    shared_ptr<arrow::RecordBatchReader> batches = {}; // Of a row group, or of the stream.
    int batches_read = 0;
    int64_t rows_due = 0; // By Parquet's footer.

    shared_ptr<RecordBatch> batch = {};
    int64_t rows_given = 0; // Of that batch.
};

struct ArrowWriter {
    HostPool pool;
    shared_ptr<HostOutput> output;
    shared_ptr<arrow::Schema> schema = {};
    std::unique_ptr<parquet::arrow::FileWriter> parquet = {};
    shared_ptr<arrow::ipc::RecordBatchWriter> ipc = {};
};

namespace {

Status open_parquet(ArrowCursor &cursor) {
    ArrowFile &file = *cursor.file;
    parquet::ReaderProperties pages(&file.pool);
    pages.set_page_checksum_verification(true);
    // Thrift makes room for all that a list declares, and no item is shorter than a byte.
    pages.set_thrift_container_size_limit(
        std::min<uint64_t>(pages.thrift_container_size_limit(), file.input.size));
    if (!file.input.bytes) {
        pages.enable_buffered_stream();
    }
    parquet::ArrowReaderProperties arrays(/*use_threads=*/false);
    arrays.set_pre_buffer(false);
    arrays.set_batch_size(cursor.most_rows);
    arrays.set_arrow_extensions_enabled(true);
    // Spark's own unit. Nanoseconds would wrap round at a date such as 9999-12-31.
    arrays.set_coerce_int96_timestamp_unit(arrow::TimeUnit::MICRO);

    parquet::arrow::FileReaderBuilder builder;
    auto input = std::make_shared<HostInput>(file.input, &file.pool);
    ARROW_RETURN_NOT_OK(builder.Open(input, pages, file.footer));
    ARROW_ASSIGN_OR_RAISE(cursor.parquet,
                          builder.memory_pool(&file.pool)->properties(arrays)->Build());
    return Status::OK();
}

// With no columns, it reads them all.
Status open_ipc(ArrowCursor &cursor, std::vector<int> columns) {
    ArrowFile &file = *cursor.file;
    arrow::ipc::IpcReadOptions options;
    options.memory_pool = &file.pool;
    options.use_threads = false;
    options.included_fields = std::move(columns);
    options.ensure_alignment = arrow::ipc::Alignment::kDataTypeSpecificAlignment;
    auto input = std::make_shared<HostInput>(file.input, &file.pool);
    if (file.container == CONTAINER_IPC_FILE) {
        ARROW_ASSIGN_OR_RAISE(cursor.ipc_file,
                              arrow::ipc::RecordBatchFileReader::Open(input, options));
        cursor.schema = cursor.ipc_file->schema();
        return Status::OK();
    }
    cursor.stream = input;
    ARROW_ASSIGN_OR_RAISE(cursor.batches,
                          arrow::ipc::RecordBatchStreamReader::Open(cursor.stream, options));
    cursor.schema = cursor.batches->schema();
    return Status::OK();
}

Status read_outline(ArrowFile &file, ArrowOutline &outline) {
    ArrowCursor cursor{&file, 1};
    if (file.container == CONTAINER_PARQUET) {
        ARROW_RETURN_NOT_OK(open_parquet(cursor));
        ARROW_RETURN_NOT_OK(cursor.parquet->GetSchema(&cursor.schema));
        file.footer = cursor.parquet->parquet_reader()->metadata();
        outline.piece_count = file.footer->num_row_groups();
        outline.footer_bytes = file.footer->size();
    } else {
        ARROW_RETURN_NOT_OK(open_ipc(cursor, {}));
        outline.piece_count = 1;
    }
    return arrow::ExportSchema(*cursor.schema, &outline.schema);
}

ArrowFile *open_file(const ArrowHost *host, ArrowContainer container, ArrowInput input,
                     ArrowOutline *outline) {
    std::unique_ptr<ArrowFile> file;
    bool is_open = attempt(*host, [&] {
        file.reset(new ArrowFile{HostPool(*host), container, input});
        return read_outline(*file, *outline);
    });
    return is_open ? file.release() : nullptr;
}

int64_t piece_rows(ArrowFile *file, int piece) {
    int64_t rows = -1;
    attempt(file->pool.host, [&] {
        rows = file->footer ? file->footer->RowGroup(piece)->num_rows() : rows;
        return Status::OK();
    });
    return rows;
}

Status open_row_group(ArrowCursor &cursor, int group, std::vector<int> columns) {
    ARROW_RETURN_NOT_OK(open_parquet(cursor));
    // Parquet numbers the leaves, of which a nested column has several.
    for (int &column : columns) {
        column = cursor.parquet->manifest().schema_fields.at(column).column_index;
    }
    cursor.rows_due = cursor.file->footer->RowGroup(group)->num_rows();
    ARROW_ASSIGN_OR_RAISE(cursor.batches, cursor.parquet->GetRecordBatchReader({group}, columns));
    return Status::OK();
}

ArrowCursor *begin_piece(ArrowFile *file, int piece, const int *columns, int column_count,
                         int64_t most_rows) {
    std::unique_ptr<ArrowCursor> cursor;
    bool is_open = attempt(file->pool.host, [&] {
        cursor.reset(new ArrowCursor{file, most_rows});
        std::vector<int> wanted(columns, columns + column_count);
        return file->container == CONTAINER_PARQUET ? open_row_group(*cursor, piece, wanted)
                                                    : open_ipc(*cursor, wanted);
    });
    return is_open ? cursor.release() : nullptr;
}

// The batches of a file share their dictionaries, which need checking only once.
Status validate(const RecordBatch &batch, const RecordBatch *previous) {
    ARROW_RETURN_NOT_OK(batch.Validate());
    for (int i = 0; i < batch.num_columns(); i++) {
        shared_ptr<arrow::Array> column = batch.column(i);
        const auto &dictionary = column->data()->dictionary;
        if (previous && dictionary && dictionary == previous->column_data(i)->dictionary) {
            const auto &coded = static_cast<const arrow::DictionaryArray &>(*column);
            ARROW_RETURN_NOT_OK(coded.indices()->ValidateFull());
            ARROW_RETURN_NOT_OK(arrow::DictionaryArray::FromArrays(coded.type(), coded.indices(),
                                                                   coded.dictionary()));
        } else {
            ARROW_RETURN_NOT_OK(column->ValidateFull());
        }
    }
    return Status::OK();
}

Status check_end(const ArrowCursor &cursor) {
    if (cursor.parquet && cursor.rows_due != 0) {
        return Status::Invalid("a row group has other rows than the footer counts");
    }
    if (cursor.stream && cursor.stream->Tell().ValueOr(0) != int64_t(cursor.file->input.size)) {
        return Status::Invalid("more follows the end of the stream");
    }
    return Status::OK();
}

// Leaves no batch at the end.
Status read_batch(ArrowCursor &cursor) {
    shared_ptr<RecordBatch> next;
    if (cursor.batches) {
        ARROW_RETURN_NOT_OK(cursor.batches->ReadNext(&next));
    } else if (cursor.batches_read < cursor.ipc_file->num_record_batches()) {
        ARROW_ASSIGN_OR_RAISE(next, cursor.ipc_file->ReadRecordBatch(cursor.batches_read++));
    }
    ARROW_RETURN_NOT_OK(next ? validate(*next, cursor.batch.get()) : check_end(cursor));
    cursor.rows_due -= next && cursor.parquet ? next->num_rows() : 0;
    cursor.batch = next;
    cursor.rows_given = 0;
    return Status::OK();
}

bool next_rows(ArrowCursor *cursor, ArrowArray *rows) {
    rows->release = nullptr;
    return attempt(cursor->file->pool.host, [&] {
        while (!cursor->batch || cursor->rows_given == cursor->batch->num_rows()) {
            ARROW_RETURN_NOT_OK(read_batch(*cursor));
            if (!cursor->batch) {
                return Status::OK();
            }
        }
        auto slice = cursor->batch->Slice(cursor->rows_given, cursor->most_rows);
        cursor->rows_given += slice->num_rows();
        return arrow::ExportRecordBatch(*slice, rows);
    });
}

Status open_writer(ArrowWriter &writer, ArrowContainer container) {
    if (container == CONTAINER_PARQUET) {
        parquet::WriterProperties::Builder pages;
        pages.memory_pool(&writer.pool)->compression(parquet::Compression::SNAPPY);
        pages.enable_page_checksum();
        ARROW_ASSIGN_OR_RAISE(writer.parquet,
                              parquet::arrow::FileWriter::Open(*writer.schema, &writer.pool,
                                                               writer.output, pages.build()));
        return Status::OK();
    }
    arrow::ipc::IpcWriteOptions options;
    options.memory_pool = &writer.pool;
    options.use_threads = false;
    ARROW_ASSIGN_OR_RAISE(
        writer.ipc, container == CONTAINER_IPC_FILE
                        ? arrow::ipc::MakeFileWriter(writer.output, writer.schema, options)
                        : arrow::ipc::MakeStreamWriter(writer.output, writer.schema, options));
    return Status::OK();
}

ArrowWriter *begin_writing(const ArrowHost *host, ArrowContainer container, ArrowOutput output,
                           ArrowSchema *schema) {
    std::unique_ptr<ArrowWriter> writer;
    bool is_open = attempt(*host, [&] {
        ARROW_ASSIGN_OR_RAISE(auto imported, arrow::ImportSchema(schema));
        writer.reset(
            new ArrowWriter{HostPool(*host), std::make_shared<HostOutput>(output), imported});
        return open_writer(*writer, container);
    });
    return is_open ? writer.release() : nullptr;
}

bool write_rows(ArrowWriter *writer, ArrowArray *rows) {
    return attempt(writer->pool.host, [&] {
        ARROW_ASSIGN_OR_RAISE(auto batch, arrow::ImportRecordBatch(rows, writer->schema));
        return writer->parquet ? writer->parquet->WriteRecordBatch(*batch)
                               : writer->ipc->WriteRecordBatch(*batch);
    });
}

bool end_writing(ArrowWriter *writer, bool is_whole) {
    bool is_done = attempt(writer->pool.host, [&] {
        if (!is_whole) {
            return writer->output->Close(); // Or Parquet's destructor would write a footer.
        }
        return writer->parquet ? writer->parquet->Close() : writer->ipc->Close();
    });
    delete writer;
    return is_done;
}

} // namespace

extern "C" __attribute__((visibility("default"))) const ArrowModule ARROW_MODULE_SYMBOL = {
    .open = open_file,
    .piece_rows = piece_rows,
    .close = [](ArrowFile *file) { delete file; },
    .begin_piece = begin_piece,
    .next_rows = next_rows,
    .end_piece = [](ArrowCursor *cursor) { delete cursor; },
    .begin_writing = begin_writing,
    .write_rows = write_rows,
    .end_writing = end_writing,
};
