"""The task class for classes, ordinal levels and clusters."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from evalrunner.task_api.task import Config
from evalrunner.tasks.labels.config import LabelsConfig
lazy from evalrunner.inputs.input_log import InputLog
lazy from evalrunner.metrics.metric import Metric, MetricFamily
lazy from evalrunner.metrics.tally import Block
lazy from evalrunner.report.document import Section
lazy from evalrunner.report.scoreboard import Scoreboard
lazy from evalrunner.results.schema import Rows, TableSchema
lazy from evalrunner.results.standard_tables import UIR
lazy from evalrunner.task_api.task_data import TaskData
lazy from evalrunner.tasks.labels.improvements import compute_unanimous_improvements
lazy from evalrunner.tasks.labels.metrics import METRICS
lazy from evalrunner.tasks.labels.reader import load_label_dataset
lazy from evalrunner.tasks.labels.sections import build_sections
lazy from evalrunner.tasks.labels.views import build_task_data


@dataclass(kw_only=True)
class LabelsTask(LabelsConfig):
    """Scores systems that assign each item a class, an ordinal level or a cluster, in one or more views."""

    def read(self, config: Config, input_log: InputLog) -> TaskData:
        return build_task_data(self, config, input_log)

    def check_files(self, config: Config, input_log: InputLog) -> None:
        load_label_dataset(self, config, input_log, accepts_item_list=True)

    def metrics(self) -> Sequence[Metric | MetricFamily]:
        return METRICS

    def tabulate(self, block: Block) -> Mapping[TableSchema, Rows]:
        return {UIR: compute_unanimous_improvements(block)}

    @classmethod
    def sections(cls, scoreboard: Scoreboard) -> Iterable[Section]:
        return build_sections(scoreboard)
