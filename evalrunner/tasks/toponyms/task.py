"""The task class of toponym resolution."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from evalrunner.task_api.task import Config
from evalrunner.tasks.geolocation.task import GeolocationTask
from evalrunner.tasks.toponyms.config import ToponymsConfig
lazy from evalrunner.data.view_kinds import ViewOutline
lazy from evalrunner.inputs.input_log import InputLog
lazy from evalrunner.metrics.metric import Metric, MetricFamily
lazy from evalrunner.metrics.tally import Block
lazy from evalrunner.report.document import Section
lazy from evalrunner.report.scoreboard import Scoreboard
lazy from evalrunner.results.schema import Rows, TableSchema
lazy from evalrunner.task_api.task_data import TaskData
lazy from evalrunner.tasks.geolocation.sections import build_sections
lazy from evalrunner.tasks.toponyms.metrics import METRICS, SPANS
lazy from evalrunner.tasks.toponyms.sections import build_counts_section, describe_matching, list_findings
lazy from evalrunner.tasks.toponyms.views import build_task_data


@dataclass(kw_only=True)
class ToponymsTask(ToponymsConfig):
    """Systems predict spans and their points. The points of spans that match the gold's are scored as geolocation."""

    def read(self, config: Config, input_log: InputLog) -> TaskData:
        """Read the files, match the spans, and build the views."""
        return build_task_data(self, config, input_log)

    def outline(self, config: Config) -> list[ViewOutline] | None:
        """Describe the view of spans and those of geolocation, or return None if the latter are unknown."""
        point_outlines = GeolocationTask().outline(config)
        return None if point_outlines is None else [ViewOutline(SPANS.name, SPANS), *point_outlines]

    def metrics(self) -> Sequence[Metric | MetricFamily]:
        """List the precision, recall and F1 of spans."""
        return METRICS

    def tabulate(self, block: Block) -> Mapping[TableSchema, Rows]:
        """Compute the error quantiles of the systems in `block`."""
        return GeolocationTask().tabulate(block)

    @classmethod
    def sections(cls, scoreboard: Scoreboard) -> Iterable[Section]:
        """Build the table of span counts and the figures of geolocation."""
        return [build_counts_section(scoreboard), *build_sections(scoreboard, supports_items_page=False)]

    @classmethod
    def findings(cls, scoreboard: Scoreboard) -> Iterable[str]:
        """Report differing matching rules, and the findings of geolocation."""
        return [*list_findings(scoreboard), *GeolocationTask.findings(scoreboard)]

    @classmethod
    def describe_scoring(cls, scoreboard: Scoreboard) -> Iterable[str]:
        """Describe the matching of spans and the scoring of their points."""
        return [*describe_matching(scoreboard), *GeolocationTask.describe_scoring(scoreboard)]
