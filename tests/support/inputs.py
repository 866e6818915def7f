"""Write input files, and read them without scoring."""

import io
import json
from pathlib import Path

from openpyxl import Workbook

from evalrunner.inputs.discovery.sources import InMemory
from evalrunner.inputs.input_log import InputLog
from evalrunner.inputs.readers.base import GoldRequest, InputFile
from evalrunner.inputs.readers.label_gold import LabelOptions, read_label_gold
from evalrunner.inputs.readers.label_run import read_label_run
from evalrunner.inputs.readers.point_gold import PointOptions, read_point_gold
from evalrunner.inputs.readers.point_run import read_point_run
from evalrunner.inputs.schema import FileSettings
from evalrunner.schema.config import ViewConfig


def write_file(content, name="file"):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return Path(name)


def format_json(content, **options):
    return json.dumps(content, ensure_ascii=False, **options)


def format_json_lines(records):
    return "".join(format_json(record) + "\n" for record in records)


def format_csv(frame, **options):
    return frame.to_csv(**{"index": False} | options)


def format_headerless_csv(frame, **options):
    return format_csv(frame, header=False, **options)


def format_lines(values):
    return "".join(f"{value}\n" for value in values)


def build_workbook(*sheets):
    book = Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(data := io.BytesIO())
    return data.getvalue()


def build_input_file(content, name, section, columns=()):
    source = write_file(content, name) if isinstance(content, str | bytes) else InMemory(name, content)
    return InputFile(source, FileSettings(section, dict(columns)))


def read_gold_points(content, name="gold"):
    return read_point_gold(build_input_file(content, name, "task"), PointOptions(), GoldRequest(), InputLog())


def read_run_points(content, gold, name="run", **columns):
    """Return the points of the run `content` and its log. `gold` is the content of the gold."""
    file, input_log = build_input_file(content, name, "systems", columns), InputLog()
    return read_point_run(file, PointOptions(answers="auto"), read_gold_points(gold), input_log), input_log


def read_labels(gold, run, include_texts=False, **view):
    """Return the gold's labels and the run's in the order of the gold's rows, the parsed gold, and the notes."""
    input_log, options = InputLog(), LabelOptions({"label": ViewConfig(**view)}, include_texts=include_texts)
    parsed_gold = read_label_gold(build_input_file(gold, "gold", "task"), options, GoldRequest(), input_log)
    predictions = read_label_run(build_input_file(run, "run", "systems"), options, parsed_gold, input_log)
    labels = [
        views["label"].decode()[parsed_gold.items.row_items].tolist() for views in (parsed_gold.views, predictions)
    ]
    return *labels, parsed_gold, " ".join(input_log.format_notes())
