"""`find_unmet_conditions` checks the conditions that fields declare."""

from dataclasses import dataclass

from evalrunner.schema.conditions import COMPARES_SYSTEMS, Condition, Context, find_unmet_conditions
from evalrunner.schema.fields import setting

IS_ENABLED = Condition(lambda section, _: section.enabled, "the plot is disabled")


@dataclass
class PlotConfig:
    enabled: bool = True
    legend: bool = setting(True, requires=[COMPARES_SYSTEMS, IS_ENABLED])
    path: str = setting("", requires=Condition(IS_ENABLED.is_met, "nothing is saved", overrides_only=True))


def test_find_unmet_conditions_all_met_yields_nothing():
    assert list(find_unmet_conditions(PlotConfig(), Context(overridden_keys={"path"}))) == []


def test_find_unmet_conditions_yields_reasons_in_declared_order():
    context = Context(task_kind="agreement", compares_systems=False)
    assert list(find_unmet_conditions(PlotConfig(enabled=False), context, "plot.")) == [
        ("plot.legend", "a task of kind agreement compares no systems"),
        ("plot.legend", "the plot is disabled"),
    ]


def test_find_unmet_conditions_overrides_only_applies_to_overridden_key():
    section = PlotConfig(enabled=False)
    assert "plot.path" not in dict(find_unmet_conditions(section, Context(), "plot."))
    assert "plot.path" in dict(find_unmet_conditions(section, Context(overridden_keys={"plot.path"}), "plot."))
