"""A synthetic table of published scores."""

from pathlib import Path

import numpy as np

SYSTEM_NAMES = ("Amber", "Beryl", "Coral", "Flint", "Garnet", "Jasper")
ACCURACY_OFFSETS = {"city": 0, "country": 0.3}  # by view


def write(directory: Path) -> None:
    """Write scores.csv into `directory`."""
    rng = np.random.default_rng(2016)
    lines = ["view,system,metric,value"]
    for system, base_accuracy in zip(SYSTEM_NAMES, np.linspace(0.55, 0.2, len(SYSTEM_NAMES)), strict=True):
        for view, offset in ACCURACY_OFFSETS.items():
            accuracy = base_accuracy + offset + rng.normal(0, 0.05)
            f1_macro = accuracy * rng.uniform(0.5, 0.9)
            lines += [f"{view},{system},acc,{accuracy:.3f}", f"{view},{system},f1_macro,{f1_macro:.3f}"]
        median_km = 2000 * np.exp(-8 * base_accuracy + rng.normal(0, 0.4))
        lines.append(f"distance,{system},median_km,{median_km:.0f}")
    (directory / "scores.csv").write_text("\n".join(lines) + "\n", encoding="utf-8")
