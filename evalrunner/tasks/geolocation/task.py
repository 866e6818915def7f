"""The task class of geolocation."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from evalrunner.task_api.task import Config
from evalrunner.tasks.geolocation.config import GeolocationConfig, add_continent_granularity, select_granularities
lazy from evalrunner.data.view_kinds import CLASSES, DISTANCE, ViewOutline
lazy from evalrunner.geocoding.factory import get_declared_levels, make_geocoder, resolve_geocoder_target
lazy from evalrunner.inputs.input_log import InputLog
lazy from evalrunner.metrics.metric import Metric, MetricFamily
lazy from evalrunner.metrics.tally import Block
lazy from evalrunner.report.document import Section
lazy from evalrunner.report.scoreboard import Scoreboard
lazy from evalrunner.results.schema import Rows, TableSchema
lazy from evalrunner.task_api.task_data import TaskData
lazy from evalrunner.tasks.geolocation import candidate_metrics, methods, metrics, wnut
lazy from evalrunner.tasks.geolocation.reader import load_point_dataset
lazy from evalrunner.tasks.geolocation.sections import build_sections, list_findings
lazy from evalrunner.tasks.geolocation.tables import ERRORS, compute_error_quantiles
lazy from evalrunner.tasks.geolocation.views import build_task_data


@dataclass(kw_only=True)
class GeolocationTask(GeolocationConfig):
    """Systems predict a location for each item, which is scored by its error distance and by its places."""

    def read(self, config: Config, input_log: InputLog) -> TaskData:
        """Read and geocode the files, and build the views."""
        return build_task_data(self, config, input_log)

    def check_files(self, config: Config, input_log: InputLog) -> None:
        """Read the files without geocoding them or training any model."""
        load_point_dataset(self, config, make_geocoder(config.geocoder), input_log, is_check=True)

    def outline(self, config: Config) -> list[ViewOutline] | None:
        """Describe the possible views, or return None if the geocoder does not declare its granularities."""
        declared = get_declared_levels(resolve_geocoder_target(config.geocoder))
        if declared is None:
            return None
        available = add_continent_granularity(declared)
        outlines = [
            ViewOutline(granularity, CLASSES, has_errors=True)
            for granularity in select_granularities(config, declared)
            if granularity in available
        ]
        if config.granularities:
            outlines.append(wnut.OUTLINE)
        return [*outlines, ViewOutline(DISTANCE.name, DISTANCE)]

    def metrics(self) -> Sequence[Metric | MetricFamily]:
        """List the distance metrics and W-NUT's official accuracy."""
        return (*metrics.METRICS, *candidate_metrics.METRICS, wnut.official_acc)

    def tabulate(self, block: Block) -> Mapping[TableSchema, Rows]:
        """Compute the error quantiles of the systems in `block`."""
        return {ERRORS: compute_error_quantiles(block)}

    @classmethod
    def sections(cls, scoreboard: Scoreboard) -> Iterable[Section]:
        """Build the figures of accuracy by granularity, region and population, and of the errors."""
        return build_sections(scoreboard)

    @classmethod
    def findings(cls, scoreboard: Scoreboard) -> Iterable[str]:
        """Report urban bias, and the gold items without a place."""
        return list_findings(scoreboard)

    @classmethod
    def describe_scoring(cls, scoreboard: Scoreboard) -> Iterable[str]:
        """Describe the geocoder, the distance formula and the averaging over classes."""
        return [*methods.describe_scoring(scoreboard), *super().describe_scoring(scoreboard)]
