"""Parquet and Arrow files, as the usual tools write them from an Arrow table."""

import io
import tarfile
import tempfile
import zipfile
from pathlib import Path

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq


def written(write):
    file = io.BytesIO()
    write(file)
    return file.getvalue()


def parquet(table, **options):
    return written(lambda file: pq.write_table(pa.table(table), file, **options))


def ipc(table, new=pa.ipc.new_file, batch_rows=None, **options):
    table, file = pa.table(table), io.BytesIO()
    with new(file, table.schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
        writer.write_table(table, batch_rows)
    return file.getvalue()


def stream(table, **options):
    return ipc(table, pa.ipc.new_stream, **options)


def by_duckdb(table, query="from given", options=""):
    with tempfile.TemporaryDirectory() as folder, duckdb.connect(config={"threads": 1}) as database:
        database.register("given", table)
        database.execute(f"copy ({query}) to '{folder}/file' (format parquet {options})")
        return Path(folder, "file").read_bytes()


WRITERS = {
    "pandas": lambda table: table.to_pandas().to_parquet(),
    "pandas-feather": lambda table: written(table.to_pandas().to_feather),
    "polars": lambda table: written(pl.from_arrow(table).write_parquet),
    "polars-ipc": lambda table: written(pl.from_arrow(table).write_ipc),
    "polars-stream": lambda table: written(pl.from_arrow(table).write_ipc_stream),
    "duckdb": by_duckdb,
    "duckdb-v2": lambda table: by_duckdb(table, options=", parquet_version v2, compression zstd"),
    "spark": lambda table: parquet(table, flavor="spark", store_schema=False),
    "row-groups": lambda table: parquet(table, row_group_size=2),
    "batches": lambda table: ipc(table, batch_rows=2, compression="zstd"),
    "stream": lambda table: stream(table, batch_rows=3, compression="lz4"),
}

READERS = {
    "parquet": lambda data: pq.read_table(io.BytesIO(data)),
    "arrow": lambda data: pa.ipc.open_file(data).read_all(),
    "arrows": lambda data: pa.ipc.open_stream(data).read_all(),
}


def edges(source, target=None, **more):
    return {"source": source, "target": source[::-1] if target is None else target, **more}


def write_parts(folder):
    """As Spark leaves them. Returns their rows."""
    table = pa.table(edges([1, 2, 3, 4], day=[1, 1, 2, 10], kind=["a/b", "c", "c", "a/b"]))
    pq.write_to_dataset(table, folder, ["day", "kind"])
    (folder / "_SUCCESS").touch()
    (folder / "._SUCCESS.crc").write_bytes(b"crc\0")
    (folder / "README.md").write_text("Edges.")
    (folder / "_temporary").mkdir()
    (folder / "_temporary" / "part-0.parquet").write_bytes(parquet(edges([8, 9])))
    return table


def packed(folder, kind):
    def write(file):
        if kind == "tar":
            with tarfile.open(fileobj=file, mode="w:gz") as archive:
                archive.add(folder, folder.name)
        else:
            with zipfile.ZipFile(file, "w") as archive:
                for path in folder.rglob("*"):
                    archive.write(path, path.relative_to(folder.parent))

    return written(write)
