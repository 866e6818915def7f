"""Compare every score, test and correlation of an evaluation with scikit-learn, SciPy, statsmodels and geopy."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from geopy.distance import great_circle
from scipy import stats
from sklearn.metrics import precision_recall_fscore_support
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint, proportions_ztest

from evalrunner import evaluate
from tests.support import compute_gaffke_interval

RADIUS_KM = 6371.009
MAX_ERROR_KM = np.pi * RADIUS_KM
COVERAGE_BY_SYSTEM = {"a": 1, "b": 0.8, "c": 0.9, "d": 1}
SYSTEMS = [*COVERAGE_BY_SYSTEM, "copy_of_a"]
PAIRS = list(combinations(COVERAGE_BY_SYSTEM, 2))
NO_CITY, UNANSWERED = "", "-"


def simulate_campaign(seed, item_count=120):
    """Return a gold and runs with ties, missing predictions, points in no city, and cities that the gold lacks."""
    rng = np.random.default_rng(seed)
    points = rng.uniform(-60, 60, (25, 2))

    def build_table(places):
        cities = [f"c{place}" if place % 11 else NO_CITY for place in places]
        return pd.DataFrame({"lat": points[places, 0], "lon": points[places, 1], "city": cities}).rename_axis("id")

    gold_places = rng.zipf(1.4, item_count) % 18
    runs = {}
    for system, coverage in COVERAGE_BY_SYSTEM.items():
        is_correct = rng.random(item_count) < rng.uniform(0.3, 0.7)
        places = np.where(is_correct, gold_places, rng.integers(25, size=item_count))
        runs[system] = build_table(places)[rng.random(item_count) < coverage]
    return build_table(gold_places), runs | {"copy_of_a": runs["a"]}


class Campaign:
    """The results of a simulated campaign, and its errors and cities as computed without the package."""

    def __init__(self, seed, missing, label_set):
        gold, self.runs = simulate_campaign(seed)
        self.missing, self.label_set = missing, label_set
        self.gold_cities = gold["city"].to_numpy()
        aligned_runs = {system: run.reindex(gold.index) for system, run in self.runs.items()}
        self.cities = {system: run["city"].fillna(UNANSWERED).to_numpy() for system, run in aligned_runs.items()}
        self.errors_km = {system: compute_errors_km(gold, run) for system, run in aligned_runs.items()}

        self.results = evaluate(
            gold,
            self.runs,
            task="geolocation",
            geocoder="labels",
            tests=["default", "macro_rank_t"],
            settings={"task.missing": missing, "task.label_set": label_set},
        )
        self.scores = self.results.scores.set_index(["view", "system", "metric"]).to_dict("index")
        test_key = ["view", "test", "metric", "system_a", "system_b"]
        self.p_values = self.results.tests.set_index(test_key)["p"].to_dict()

    def select_items(self, *systems):
        """Return the mask of the items on which `systems` are scored or compared, under the missing policy."""
        is_selected = np.ones(len(self.gold_cities), bool)
        for system in {"worst": [], "skip": systems, "common": SYSTEMS}[self.missing]:
            is_selected &= self.cities[system] != UNANSWERED
        return is_selected

    def select_city_items(self, *systems):
        """Return the mask of those selected items that have a gold city."""
        return self.select_items(*systems) & (self.gold_cities != NO_CITY)

    def get_errors_km(self, system):
        return self.errors_km[system][self.select_items(system)]

    def get_cities(self, *systems):
        """Return the cities of the gold and of each of `systems`, for the selected items."""
        items = self.select_city_items(*systems)
        return self.gold_cities[items], *(self.cities[system][items] for system in systems)

    def get_interval(self, view, system, metric):
        return [self.scores[view, system, metric][bound] for bound in ("low", "high")]

    def compute_class_scores(self, gold, predicted, *other_predictions):
        """Return each city's precision, recall and F1, by the id of their macro average."""
        labels = set(gold)
        if self.label_set == "union":
            labels = labels.union(predicted, *other_predictions) - {NO_CITY, UNANSWERED}
        precision, recall, f1, _ = precision_recall_fscore_support(
            gold, predicted, labels=sorted(labels), average=None, zero_division=0
        )
        return {"p_macro": precision, "r_macro": recall, "f1_macro": f1}


def compute_errors_km(gold, run):
    pairs = zip(gold[["lat", "lon"]].to_numpy(), run[["lat", "lon"]].to_numpy(), strict=True)
    return np.array(
        [
            MAX_ERROR_KM if np.isnan(point[0]) else great_circle(gold_point, point, radius=RADIUS_KM).km
            for gold_point, point in pairs
        ]
    )


def compute_sign_test_p(differences):
    win_count, loss_count = int((differences > 0).sum()), int((differences < 0).sum())
    return stats.binomtest(win_count, win_count + loss_count).pvalue if win_count + loss_count else 1


@pytest.fixture(
    scope="module",
    params=[
        (1, "worst", "gold"),
        (2, "worst", "union"),
        (2, "skip", "gold"),
        (1, "skip", "union"),
        (1, "common", "gold"),
        (2, "common", "union"),
    ],
    ids=lambda parameters: "-".join(map(str, parameters)),
)
def campaign(request):
    return Campaign(*request.param)


def test_distance_scores_match_formulas(campaign):
    for system in SYSTEMS:
        errors = campaign.get_errors_km(system)
        expected = {
            "median_km": np.median(errors),
            "mean_km": errors.mean(),
            "acc_161km": (errors <= 161).mean(),
            "acc_2500km": (errors <= 2500).mean(),
            "auc_log": np.trapezoid(np.sort(np.log(1 + errors))) / ((len(errors) - 1) * np.log(20039)),
            "auc_cdf": 1 - np.mean([np.log(max(round(error) - 0.5, 1)) for error in errors]) / np.log(20038),
            "geoscore": np.mean(5000 * np.exp(-errors / 1492.7)),
            "coverage": len(campaign.runs[system]) / len(campaign.gold_cities),
        }
        actual = {metric: campaign.scores["distance", system, metric]["value"] for metric in expected}
        assert actual == pytest.approx(expected, abs=1e-8)


def test_mean_km_interval_matches_student_or_gaffke(campaign):
    for system in SYSTEMS:
        errors, interval = campaign.get_errors_km(system), campaign.get_interval("distance", system, "mean_km")
        is_student = interval == pytest.approx(list(stats.ttest_1samp(errors, 0).confidence_interval()))
        assert is_student or interval == pytest.approx(compute_gaffke_interval(errors, 0, 20_015), rel=0.03)


def test_median_km_interval_matches_scipy(campaign):
    for system in SYSTEMS:
        expected = stats.quantile_test(campaign.get_errors_km(system)).confidence_interval()
        assert campaign.get_interval("distance", system, "median_km") == pytest.approx(expected, abs=1e-8)


def test_city_scores_match_formulas_and_scikit_learn(campaign):
    for system in SYSTEMS:
        gold, predicted = campaign.get_cities(system)
        is_correct = gold == predicted
        is_near = campaign.errors_km[system][campaign.select_city_items(system)] <= 161
        precision, recall = is_correct.sum() / (predicted != UNANSWERED).sum(), is_correct.mean()
        expected = {
            "acc": recall,
            "r_micro": recall,
            "p_micro": precision,
            "f1_micro": stats.hmean([precision, recall]),
            "acc_161km_or_place": (is_correct | is_near).mean(),
        }
        expected |= {metric: scores.mean() for metric, scores in campaign.compute_class_scores(gold, predicted).items()}
        actual = {metric: campaign.scores["city", system, metric]["value"] for metric in expected}
        assert actual == pytest.approx(expected, abs=1e-12)


def test_city_accuracy_has_wilson_interval_over_placed_items(campaign):
    for system in SYSTEMS:
        gold, predicted = campaign.get_cities(system)
        expected = proportion_confint((gold == predicted).sum(), len(gold), method="wilson")
        assert campaign.scores["city", system, "acc"]["n"] == len(gold)
        assert campaign.get_interval("city", system, "acc") == pytest.approx(expected)


def test_micro_tests_match_scipy_and_statsmodels(campaign):
    for pair in PAIRS:
        gold, first, second = campaign.get_cities(*pair)
        correct_counts = [(gold == first).sum(), (gold == second).sum()]
        answered_counts = [(first != UNANSWERED).sum(), (second != UNANSWERED).sum()]
        sign_test_p = compute_sign_test_p((gold == first).astype(int) - (gold == second))
        expected = {
            ("sign", "acc"): sign_test_p,
            ("paired", "acc"): sign_test_p,
            ("proportion", "acc"): proportions_ztest(correct_counts, [len(gold)] * 2)[1],
            ("proportion", "p_micro"): proportions_ztest(correct_counts, answered_counts)[1],
        }
        actual = {key: campaign.p_values["city", *key, *pair] for key in expected}
        assert actual == pytest.approx(expected, rel=1e-7)


def test_macro_tests_match_scipy(campaign):
    for pair in PAIRS:
        gold, first, second = campaign.get_cities(*pair)
        second_scores_by_metric = campaign.compute_class_scores(gold, second, first)
        for metric, first_scores in campaign.compute_class_scores(gold, first, second).items():
            second_scores = second_scores_by_metric[metric]
            differences = np.round(first_scores - second_scores, 12)
            ranks = stats.rankdata(np.round([*first_scores, *second_scores], 12))
            expected = {
                "macro_sign": compute_sign_test_p(differences),
                "macro_t": stats.ttest_rel(first_scores, second_scores).pvalue,
                "macro_wilcoxon": stats.wilcoxon(differences).pvalue,
                "macro_rank_t": stats.ttest_rel(*np.split(ranks, 2)).pvalue,
            }
            actual = {test: campaign.p_values["city", test, metric, *pair] for test in expected}
            assert actual == pytest.approx(expected, rel=1e-7), metric


def test_paired_test_of_mean_km_matches_t_test_with_pseudo_observations(campaign):
    for pair in PAIRS:
        first, second = (campaign.errors_km[system][campaign.select_items(*pair)] for system in pair)
        differences, item_count = first - second, len(first)
        # Each of two pseudo-observations moves the smaller mean as one more antipodal prediction would.
        max_change = (MAX_ERROR_KM - min(first.mean(), second.mean())) / (item_count + 1)
        variance, pseudo_variance = stats.sem(differences) ** 2, 2 * max_change**2
        if pseudo_variance >= variance / 10:
            variance += pseudo_variance
        expected = 2 * stats.t.sf(abs(differences.mean()) / np.sqrt(variance), item_count - 1)
        assert campaign.p_values["distance", "paired", "mean_km", *pair] == pytest.approx(expected)


def test_identical_runs_have_p_value_one(campaign):
    p_values = campaign.results.tests.query("system_a == 'a' and system_b == 'copy_of_a'")["p"]
    assert len(p_values) > 30
    assert (p_values == 1).all()


def test_holm_correction_applies_per_view_test_and_metric(campaign):
    tests = campaign.results.tests.query("metric in ('acc', 'f1_macro')")
    for _, family in tests.groupby(["view", "test", "metric"]):
        assert family["p_adjusted"].tolist() == pytest.approx(multipletests(family["p"], method="holm")[1])


def test_correlations_match_scipy_kendall_tau(campaign):
    table = campaign.results.scores.pivot_table("value", "system", ["view", "metric"]).round(12)
    scores = {column: values.to_numpy() for column, values in table.items()}
    for row in campaign.results.correlations.itertuples():
        expected = stats.kendalltau(scores[row.view_a, row.metric_a], scores[row.view_b, row.metric_b])
        assert (row.tau, row.p) == pytest.approx(tuple(expected), nan_ok=True)


def test_agreement_matches_proportions_of_significant_pairs(campaign):
    tests = campaign.results.tests.query("view == 'city'")
    tests = tests.assign(
        name=tests["test"] + ":" + tests["metric"], verdict=np.sign(tests["statistic"]) * (tests["p"] <= 0.05)
    )
    table = tests.pivot_table("verdict", ["system_a", "system_b"], "name")
    verdicts = {name: values.to_numpy() for name, values in table.items()}
    assert len(campaign.results.agreement) == 16**2
    for row in campaign.results.agreement.itertuples():
        products = verdicts[row.a] * verdicts[row.b]
        assert (row.ssa, row.ssd) == pytest.approx(((products > 0).mean(), (products < 0).mean()))
