"""Conditions under which a setting has an effect. A field declares them with `setting(requires=...)`."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, fields
from typing import Any


@dataclass(frozen=True, kw_only=True)
class Context:
    """What is known about a job when conditions are checked. A value that is not known meets its conditions.

    Args:
        config: The job's `Config`. It is None if only the `report` section is checked.
        overridden_keys: The keys that were set on the command line or as arguments of `evaluate`.
        task_kind: The value of `task.kind`.
        compares_systems: The task's `compares_systems`.
        has_randomization_test: Whether `tests` lists the randomization test.
        has_primary_test: Whether `tests` lists a test from which significance marks can be derived.
        has_large_units: Whether a metric is in km or points.
        view_names: The names of the scored views, or None if they depend on files that are not yet read.
        scores: The view and the metric of each score that `metrics` asks for.
    """

    config: Any = None
    overridden_keys: Collection[str] = ()
    task_kind: str = ""
    compares_systems: bool = True
    has_randomization_test: bool = True
    has_primary_test: bool = True
    has_large_units: bool = True
    view_names: Collection[str] | None = None
    scores: Collection[tuple[str, str]] = ()

    def has_any_metric(self, metric_ids: Collection[str]) -> bool:
        """Return whether one of `metric_ids` is among `scores`."""
        return any(metric_id in metric_ids for _, metric_id in self.scores)


@dataclass(frozen=True)
class Condition:
    """A condition without which a setting has no effect.

    Args:
        is_met: A predicate of the section that holds the setting, such as the task, and the `Context`.
        reason: Completes the sentence "KEY has no effect: ...". A function takes the arguments of `is_met`.
        overrides_only: Whether to ignore a value that comes from YAML, which other runs may need.
    """

    is_met: Callable[[Any, Context], bool]
    reason: str | Callable[[Any, Context], str]
    overrides_only: bool = False


COMPARES_SYSTEMS = Condition(
    lambda _, context: context.compares_systems,
    lambda _, context: f"a task of kind {context.task_kind} compares no systems",
)


def find_unmet_conditions(section: Any, context: Context, prefix: str = "") -> Iterator[tuple[str, str]]:
    """Yield the key and the reason for each condition on a field of `section` that is not met.

    Args:
        section: An instance of a dataclass of settings.
        context: What is known about the job.
        prefix: The section's key and a dot, as in "report.", or empty for the top level.
    """
    for field in fields(section):
        key = prefix + field.name
        for condition in field.metadata.get("requires", ()):
            is_exempt = condition.overrides_only and key not in context.overridden_keys
            if not is_exempt and not condition.is_met(section, context):
                yield key, condition.reason(section, context) if callable(condition.reason) else condition.reason
