"""The task class for inter-annotator agreement."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from evalrunner.task_api.task import Config
from evalrunner.tasks.agreement.config import AgreementConfig
lazy from evalrunner.data.view_kinds import ViewOutline
lazy from evalrunner.inputs.input_log import InputLog
lazy from evalrunner.metrics.metric import Metric
lazy from evalrunner.report.document import Section
lazy from evalrunner.report.scoreboard import Scoreboard
lazy from evalrunner.task_api.task_data import TaskData
lazy from evalrunner.tasks.agreement.metrics import METRICS, PANEL_KINDS
lazy from evalrunner.tasks.agreement.sections import build_panel_section
lazy from evalrunner.tasks.agreement.views import build_task_data


@dataclass(kw_only=True)
class AgreementTask(AgreementConfig):
    """Measures the agreement of the annotators whose files are `systems.runs`. None of them is the gold."""

    def read(self, config: Config, input_log: InputLog) -> TaskData:
        return build_task_data(self, config, input_log)

    def outline(self, config: Config) -> list[ViewOutline]:
        return [ViewOutline(name, PANEL_KINDS[view.kind], self.grouped) for name, view in self.views.items()]

    def metrics(self) -> Sequence[Metric]:
        """Return only the metrics that the task's views support, so that their ids shadow no other task's."""
        kinds = [PANEL_KINDS[kind] for kind in self.view_kinds]
        return [metric for metric in METRICS if any(kind in (metric.kinds or ()) for kind in kinds)]

    @classmethod
    def sections(cls, scoreboard: Scoreboard) -> Iterable[Section]:
        return [build_panel_section(scoreboard)]

    @classmethod
    def describe_scoring(cls, scoreboard: Scoreboard) -> Iterable[str]:
        return ["The agreement of a set of annotators is computed on the items that all of them labelled."]
