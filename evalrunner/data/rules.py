"""The settings that choose among the definitions of the built-in metrics."""

from dataclasses import dataclass

from evalrunner.geometry.sphere import EARTH_RADIUS_KM

# How leaving an item unanswered affects a score under task.missing=worst, compared with answering it wrongly.
# Manifests store these values.
ABSTENTION_LOSES, ABSTENTION_CAN_GAIN = "loses", "can pay"


@dataclass(frozen=True)
class Rules:
    """A task's choices among the definitions of the built-in metrics. `Task.build_rules` returns them.

    Args:
        missing: `task.missing`: "worst", "skip" or "common".
        label_set: The classes of macro averages: "gold", "union", or "listed" for `listed_labels`.
        micro_precision: `task.micro_precision`: "answered" or "gold_places".
        radius_km: The radius of the earth.
        alpha: The weight of Reliability in F(R, S).
        self_pairs: Whether an item counts as being in a cluster with itself.
        listed_labels: The classes that `task.label_set` lists.

    Example:
        >>> Rules(missing="skip").label_set
        'gold'
    """

    missing: str = "worst"
    label_set: str = "gold"
    micro_precision: str = "answered"
    radius_km: float = EARTH_RADIUS_KM
    alpha: float = 0.5
    self_pairs: bool = True
    listed_labels: tuple[str, ...] = ()
