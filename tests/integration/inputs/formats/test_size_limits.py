"""The CLI refuses inputs over the size and nesting limits without exhausting memory."""

import gzip
import resource
import subprocess
import sys
import zipfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet
import pytest

from evalrunner.inputs.formats.columnar import MAX_CELLS
from evalrunner.inputs.formats.file_content import MAX_BYTES


def write_oversized_file(path):
    with path.open("wb") as file:
        file.truncate(MAX_BYTES + 1)


def write_gzip_bomb(path):
    path.write_bytes(gzip.compress(bytes(2**24)) * (MAX_BYTES // 2**24 + 1))


def write_workbook_bomb(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("xl/worksheets/sheet1.xml", "<worksheet/>")
        archive.filelist[0].file_size = MAX_BYTES + 1


def write_parquet_bomb(path):
    nothing = pa.table({name: pa.nulls(10**7) for name in ("id", "lat", "lon")})
    pyarrow.parquet.write_table(pa.concat_tables([nothing] * (MAX_CELLS // (3 * 10**7) + 1)), path)


def write_nested_lists(path):
    path.write_text("[" * 10**7)


def write_nested_objects(path):
    path.write_text('{"a":' * 100 + "1" + "}" * 100)


@pytest.mark.parametrize(
    "write",
    [
        write_oversized_file,
        write_gzip_bomb,
        write_workbook_bomb,
        write_parquet_bomb,
        write_nested_lists,
        write_nested_objects,
    ],
)
def test_cli_refuses_input_over_limit_under_memory_cap(write):
    write(Path("big"))
    finished = subprocess.run(
        [sys.executable, "-m", "evalrunner", "task.gold=big", "systems.runs=big", "tracking=none"],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2 * 10**9,) * 2),
    )
    Path("big").unlink()
    assert finished.returncode == 1 and "big: " in finished.stderr and "the limit of" in finished.stderr
