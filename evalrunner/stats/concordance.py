"""How often two significance tests reach the same verdict, or opposite ones."""

from evalrunner.utils.arrays import Floats


def compute_concordance(verdicts: Floats) -> tuple[Floats, Floats]:
    """Return, for every two tests, the proportions of pairs with the same winner (SSA) and with opposite ones (SSD).

    Args:
        verdicts: A row per test, with 1 or -1 for each pair of systems that differs significantly, and otherwise 0.
    """
    wins, losses = (verdicts > 0).astype(float), (verdicts < 0).astype(float)
    pair_count = verdicts.shape[1]
    return (wins @ wins.T + losses @ losses.T) / pair_count, (wins @ losses.T + losses @ wins.T) / pair_count
