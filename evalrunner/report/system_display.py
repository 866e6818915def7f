"""Implements `report.systems`: the labels, the citations and the row groups of computed and quoted systems."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from evalrunner.report.plain_text import replace_control_characters
from evalrunner.results.provenance import Provenance
from evalrunner.schema.config import ReportConfig, SystemDisplay
from evalrunner.utils.errors import UserError
from evalrunner.utils.text import BIBTEX_KEY_PATTERN, join_words


class RowKey(NamedTuple):
    """Identifies a row of a table of scores. A quoted and a computed system can have the same name.

    Args:
        system: The name of the system.
        sources: For a quoted row, the `source` values of its scores, which may be "". Empty for a computed row.
    """

    system: str
    sources: tuple[str, ...] = ()

    @property
    def is_quoted(self) -> bool:
        """Whether the row's scores are from another paper."""
        return bool(self.sources)


class SystemDisplays:
    """The entries of `settings.systems`, which are `SystemDisplay` objects or, in a stored config, dictionaries.

    Raises:
        UserError: If a `cite` is not a BibTeX key.
    """

    def __init__(self, settings: ReportConfig) -> None:
        entries: Mapping[str, SystemDisplay | dict | None] = settings.systems
        self._entries = {
            name: entry if isinstance(entry, SystemDisplay) else SystemDisplay(**entry or {})
            for name, entry in entries.items()
        }
        for name, entry in self._entries.items():
            if entry.cite and not BIBTEX_KEY_PATTERN.fullmatch(entry.cite):
                raise UserError(
                    f"report.systems.{name}.cite: expected one BibTeX key of ASCII letters, digits and _:./+-, "
                    f"got {entry.cite!r}."
                )

    def get_label(self, system: str, default: str) -> str:
        """Return the `label` of `system`, or `default` if it has none."""
        return replace_control_characters(self._get_entry(system).label or "").strip() or default

    def get_group(self, system: str) -> str:
        """Return the `group` of `system`, or ""."""
        return (self._get_entry(system).group or "").strip()

    def list_citations(self, row: RowKey) -> list[str]:
        """Return the BibTeX keys of `row`: the `cite` of its system, and the sources of its quoted scores."""
        return list(dict.fromkeys(filter(None, [self._get_entry(row.system).cite, *row.sources])))

    def apply_labels(self, about: Provenance) -> Provenance:
        """Return `about` with the configured labels. Raise `UserError` if that makes two systems indistinguishable."""
        if not self._entries:
            return about
        infos = {name: replace(info, label=self.get_label(name, info.label)) for name, info in about.systems.items()}
        for name, info in infos.items():
            if info.label == about.systems[name].label:
                continue
            for other_name, other in infos.items():
                if other_name != name and (other.label, other.section) == (info.label, info.section):
                    raise UserError(
                        f"report.systems.{name}.label: expected a label that no other system has, got {info.label!r}, "
                        f"which is also that of '{other_name}'. Findings and figures could not tell them apart."
                    )
        return replace(about, systems=infos)

    def explain_names(self, notes: Sequence[str]) -> list[str]:
        """Return `notes`, which were recorded with the systems' names, and then the labels of the names in them."""
        explanations = [
            f"{name} is {label}"
            for name in self._entries
            if (label := self.get_label(name, name)) != name and any(name in note for note in notes)
        ]
        return [*notes, *([f"In these notes, {join_words(explanations)}."] if explanations else [])]

    def sort_by_group(self, rows: Sequence[RowKey]) -> list[RowKey]:
        """Sort `rows` stably by group, in order of first mention, with the quoted rows first within a group.

        Without a group, quoted rows come first, and computed rows precede the first group that has a computed row.
        """
        groups = list(dict.fromkeys(filter(None, map(self.get_group, self._entries))))
        computed_groups = {self.get_group(row.system) for row in rows if not row.is_quoted}
        groups.insert(next((index for index, group in enumerate(groups) if group in computed_groups), len(groups)), "")

        def get_sort_key(row: RowKey) -> tuple[int, bool]:
            group = self.get_group(row.system)
            return (-1 if row.is_quoted and not group else groups.index(group)), not row.is_quoted

        return sorted(rows, key=get_sort_key)

    def _get_entry(self, system: str) -> SystemDisplay:
        return self._entries.get(system) or SystemDisplay()


def sort_by_order(rows: Iterable[RowKey], order: Sequence[str]) -> list[RowKey]:
    """Sort `rows` stably, so that the systems of `order` come first and in that order."""
    return sorted(rows, key=lambda row: order.index(row.system) if row.system in order else len(order))
