"""Read inspect_ai's `.eval` and JSON logs. Checked against version 0.3.299."""

import hashlib
import io
import json
import math
import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from evalrunner.inputs.adapters.base import (
    HEAD_SIZE,
    Adapter,
    LogIdentity,
    LogRecord,
    ToolLog,
    has_json_keys,
    join_field_name,
)
from evalrunner.inputs.adapters.json_logs import PREAMBLE, JsonObject, decode_records
from evalrunner.inputs.formats.file_content import ZIP_ERRORS, ZIP_SIGNATURE, check_size
from evalrunner.utils.errors import UserError

HEADER_MEMBER, START_MEMBER, REDUCTIONS_MEMBER = "header.json", "_journal/start.json", "reductions.json"
# A sample is one member or, if it is chunked, a directory.
SAMPLE_MEMBER_PATTERN = re.compile(r"(?P<prefix>samples/.+_epoch_\d+)(\.json|/sample\.json)")
SPEC_KEYS = ("task_version", "task_id", "run_id", "eval")  # the longest first, as it is the fastest to search for
AUXILIARY_FILE_NAMES = ("logs.json", "listing.json", "eval-set.json")
COMPLETE_STATUS = "success"
MEAN_REDUCERS = (None, "mean")
MEAN_METRICS = ("accuracy", "mean")
GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}  # correct, partial, incorrect, no answer
BOOLEANS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}


class InspectAdapter(Adapter):
    """Reads a log of one model on one task, which has a sample for each item and epoch."""

    def is_log(self, data: bytes) -> bool:
        if not data.startswith(ZIP_SIGNATURE):
            return has_json_keys(data, *SPEC_KEYS) and _find_spec(data[:HEAD_SIZE]) is not None
        with suppress(*ZIP_ERRORS):
            names = zipfile.ZipFile(io.BytesIO(data)).namelist()
            return START_MEMBER in names or {HEADER_MEMBER, "summaries.json"}.issubset(names)
        return False

    def parse_log(self, data: bytes, path: Path | None) -> ToolLog:
        try:
            header, samples = _read_archive(data) if data.startswith(ZIP_SIGNATURE) else _read_document(data)
            if (status := header.get("status", "started")) != COMPLETE_STATUS:
                raise UserError(
                    f"the log's status is '{status}', so it lacks samples. Complete it with `inspect eval-retry`."
                )
            records = list(map(_parse_sample, samples))
        except ZIP_ERRORS:
            raise UserError("the .eval archive is damaged or truncated.") from None
        sample_ids = header["eval"]["dataset"].get("sample_ids") or ()
        indices = {str(sample_id): index for index, sample_id in enumerate(sample_ids)}
        records.sort(key=lambda record: (indices.get(record.item_id, len(indices)), record.epoch))
        _apply_reducers(records, header.get("reductions") or [])
        return ToolLog(records, is_ordered=bool(indices), reported_scores=dict(_iterate_reported_scores(header)))

    def identify_log(self, path: Path) -> LogIdentity | None:
        # An unreadable log has no identity. Its error is raised when it is parsed.
        with suppress(*ZIP_ERRORS, UserError, ValueError, LookupError, TypeError):
            if header := _peek_header(path):
                spec, is_complete = header["eval"], header.get("status") == COMPLETE_STATUS
                epoch_count = spec["config"].get("epochs") or 1
                return LogIdentity(spec["model"], spec["task"], spec["created"][:19], epoch_count, is_complete)
        return None

    def is_auxiliary_file(self, path: Path) -> bool:
        return path.name in AUXILIARY_FILE_NAMES


def _find_spec(head: bytes) -> re.Match[bytes] | None:
    return re.search(rb'"eval"\s*:\s*(?=\{)', head) if re.match(PREAMBLE.encode() + rb"\{", head) else None


def _peek_header(path: Path) -> JsonObject | None:
    """Return the status and the field `eval` of the log `path`, or None if it is another file."""
    with path.open("rb") as file:
        if (head := file.read(HEAD_SIZE)).startswith(ZIP_SIGNATURE):
            return _read_header(zipfile.ZipFile(file))
    if not (has_json_keys(head, *SPEC_KEYS) and (start := _find_spec(head))):
        return None
    with suppress(ValueError):  # the head can end within the list of sample ids
        spec = json.JSONDecoder().raw_decode(head[start.end() :].decode(errors="replace"))[0]
        if status := re.search(rb'"status"\s*:\s*"(\w+)"', head[: start.start()]):
            return {"status": status[1].decode(), "eval": spec}
    check_size(path.stat().st_size)
    return _read_document(path.read_bytes())[0]


def _read_document(data: bytes) -> tuple[JsonObject, Iterator[JsonObject]]:
    (document,) = decode_records(data)
    return document, iter(document.get("samples") or ())


def _read_member(archive: zipfile.ZipFile, name: str) -> list[JsonObject]:
    check_size(archive.getinfo(name).file_size)
    return decode_records(archive.read(name))


def _read_header(archive: zipfile.ZipFile) -> JsonObject:
    return _read_member(archive, HEADER_MEMBER if HEADER_MEMBER in archive.namelist() else START_MEMBER)[0]


def _read_archive(data: bytes) -> tuple[JsonObject, Iterator[JsonObject]]:
    """Return the header and the samples of an `.eval` log. Of members with one name, the last is the current one."""
    archive = zipfile.ZipFile(io.BytesIO(data))
    check_size(sum(member.file_size for member in archive.infolist()))
    header, names = _read_header(archive), dict.fromkeys(archive.namelist())
    if REDUCTIONS_MEMBER in names:
        header["reductions"] = _read_member(archive, REDUCTIONS_MEMBER)

    def read_sample(match: re.Match[str]) -> JsonObject:
        (sample,), metadata_name = _read_member(archive, match[0]), f"{match['prefix']}/metadata.json"
        return sample | ({"metadata": _read_member(archive, metadata_name)[0]} if metadata_name in names else {})

    return header, map(read_sample, filter(None, map(SAMPLE_MEMBER_PATTERN.fullmatch, names)))


def _parse_sample(sample: JsonObject) -> LogRecord:
    attachments, prompt = sample.get("attachments") or {}, sample["input"]

    def get_text(content: str | list[JsonObject]) -> str:
        parts = [content] if isinstance(content, str) else [part["text"] for part in content if part["type"] == "text"]
        return "\n".join(attachments.get(part.removeprefix("attachment://"), part) for part in parts)

    # A message also has a random id, and a system message is part of the method rather than of the item.
    messages = [{"role": "user", "content": prompt}] if isinstance(prompt, str) else prompt
    texts = [get_text(message["content"]) for message in messages if message["role"] != "system"]
    targets = [sample["target"]] if isinstance(sample["target"], str) else sample["target"]
    identity = json.dumps([texts, sample.get("choices"), targets if len(targets) > 1 else None])
    choices = (sample.get("output") or {}).get("choices")
    values = {scorer: score["value"] for scorer, score in (sample.get("scores") or {}).items()}
    return LogRecord(
        item_id=str(sample["id"]),
        response=get_text(choices[0]["message"]["content"]) if choices else None,
        target=targets[0].strip() or None if len(targets) == 1 else None,
        scores=dict(pair for scorer, value in values.items() for pair in _convert_score(scorer, value)),
        document=sample.get("metadata") or {},
        document_hash=hashlib.sha256(identity.encode()).hexdigest(),
        epoch=sample["epoch"],
        is_failed=bool(sample.get("error")) or not values or any(map(_is_unscored, values.values())),
    )


def _is_unscored(value: object) -> bool:
    return value is None or (isinstance(value, float) and math.isnan(value))


def _convert_score(name: str, value: object) -> Iterator[tuple[str, float]]:
    """Yield the numbers in the score `value`, as inspect_ai's default `value_to_float` converts them.

    An object gives a score for each key. Any other text is NaN, where inspect_ai logs a warning and takes 0.
    """
    if isinstance(value, dict):
        for key, entry in value.items():
            yield from _convert_score(join_field_name(name, key), entry)
    elif isinstance(value, int | float):
        yield name, float(value)
    elif isinstance(value, str):
        try:
            yield name, GRADES[value] if value in GRADES else float(BOOLEANS.get(value.lower(), value))
        except ValueError:
            yield name, math.nan
    elif value is None:
        yield name, math.nan


def _apply_reducers(records: list[LogRecord], reductions: list[JsonObject]) -> None:
    """Replace the scores of `records` by the logged reductions, for each scorer with a reducer other than the mean."""
    reduced: dict[str, dict[str, float]] = {}
    for reduction in reductions:
        if (reducer := reduction.get("reducer")) not in MEAN_REDUCERS:
            for sample in reduction["samples"]:
                for name, value in _convert_score(reduction["scorer"], sample["value"]):
                    reduced.setdefault(str(sample["sample_id"]), {})[join_field_name(name, reducer)] = value
    averaged = {entry["scorer"] for entry in reductions if entry.get("reducer") in MEAN_REDUCERS}
    replaced = tuple(f"{entry['scorer']}/" for entry in reductions if entry["scorer"] not in averaged)
    for record in records if reduced else ():
        kept = {name: value for name, value in record.scores.items() if not f"{name}/".startswith(replaced)}
        record.scores = kept | reduced.get(record.item_id, {})


def _iterate_reported_scores(header: JsonObject) -> Iterator[tuple[str, float]]:
    """Yield the accuracy or the mean that `header` has for each score."""
    for score in (header.get("results") or {}).get("scores") or ():
        scorer, reducer = score.get("scorer", score["name"]), score.get("reducer")
        name = join_field_name(scorer, score["name"] if score["name"] != scorer else "")
        values = [score["metrics"][metric]["value"] for metric in MEAN_METRICS if metric in score["metrics"]]
        if values and isinstance(values[0], int | float):
            yield join_field_name(name, "" if reducer in MEAN_REDUCERS else reducer), values[0]
