"""The task class for published scores."""

from dataclasses import dataclass

from evalrunner.task_api.task import Config
from evalrunner.tasks.scores.config import ScoresConfig
lazy from evalrunner.data.places import DEFAULT_GRANULARITIES
lazy from evalrunner.inputs.input_log import InputLog
lazy from evalrunner.report.document import Section
lazy from evalrunner.report.scoreboard import Scoreboard
lazy from evalrunner.task_api.task_data import TaskData
lazy from evalrunner.tasks.geolocation.sections import build_error_section, build_granularity_figures
lazy from evalrunner.tasks.labels.sections import build_trade_off_section
lazy from evalrunner.tasks.scores.reader import build_task_data

AVAILABLE_TESTS_REMARK = (
    "Only the proportion test applies to published scores. The other tests need results per item or per place."
)


@dataclass(kw_only=True)
class ScoresTask(ScoresConfig):
    """Reports tables, rank correlations and the proportion test for scores that come without predictions."""

    def read(self, config: Config, input_log: InputLog) -> TaskData:
        return build_task_data(self, config, input_log)

    @classmethod
    def sections(cls, scoreboard: Scoreboard) -> list[Section]:
        """Return those figures of the geolocation and labels tasks for which the table has scores."""
        return [
            build_error_section(list(build_granularity_figures(scoreboard, DEFAULT_GRANULARITIES))),
            build_trade_off_section(scoreboard),
            Section("agreement", "", [AVAILABLE_TESTS_REMARK]),
        ]
