"""Build the views, slices and tables of a geolocation task from its files.

The readers are imported lazily, so that the geocoder loads its data meanwhile.
"""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from evalrunner.data.items import ItemIndex
from evalrunner.data.places import CONTINENT
from evalrunner.data.rules import Rules
from evalrunner.data.targets import ImplicitTarget
from evalrunner.data.view_kinds import DISTANCE
from evalrunner.data.views import View
from evalrunner.geocoding.base import Geocoder
from evalrunner.geocoding.continents import add_continents
from evalrunner.geocoding.factory import make_geocoder
from evalrunner.geocoding.offline import Offline
from evalrunner.inputs.input_log import InputLog, RankingCaveat
from evalrunner.results.provenance import SystemInfo
from evalrunner.task_api.task import Config
from evalrunner.task_api.task_data import TaskData
from evalrunner.tasks.geolocation.config import GeolocationConfig
from evalrunner.tasks.geolocation.tables import REGIONS, URBAN_BIAS
from evalrunner.utils.errors import UserError
from evalrunner.utils.memory import release_unused_memory
lazy from evalrunner.baselines import trivial
lazy from evalrunner.geocoding import name_index
lazy from evalrunner.inputs.dataset import NO_SYSTEMS_MESSAGE
lazy from evalrunner.tasks.geolocation import population, wnut
lazy from evalrunner.tasks.geolocation.exports import build_writers
lazy from evalrunner.tasks.geolocation.granularities import GranularityViewBuilder, count_unplaced_items
lazy from evalrunner.tasks.geolocation.locations import Locations, locate_items
lazy from evalrunner.tasks.geolocation.place_slices import build_place_slices
lazy from evalrunner.tasks.geolocation.reader import PointDataset, load_point_dataset
lazy from evalrunner.tasks.geolocation.regional_accuracy import compute_regional_accuracy

UNTRAINED_BASELINES_NOTE = (
    "task.train is not set, so the baselines use the gold's own distribution, which overestimates their scores."
)
UNUSED_LABELS_NOTE = (
    "The files have their own city labels, but the places at each granularity come from geocoder={geocoder}. "
    "geocoder=labels takes them from the labels."
)


def build_task_data(task: GeolocationConfig, config: Config, input_log: InputLog) -> TaskData:
    """Read the files of `task`, and return its views: the granularities, W-NUT's labels and the error distance.

    Raises:
        UserError: If an input is invalid, or nothing can be scored.
    """
    # Read the files.
    configured_geocoder = make_geocoder(config.geocoder)
    geocoder = configured_geocoder if config.granularities else None
    with ThreadPoolExecutor(1) as executor:
        if geocoder:
            executor.submit(geocoder.preload_data)  # an error recurs when the geocoder is used
        dataset = load_point_dataset(task, config, configured_geocoder, input_log)
    baselines = dataset.baselines
    systems = _describe_systems(dataset.runs, baselines, task.train is not None, input_log)
    if task.sample is not None:
        input_log.note(wnut.REAL_DATA_NOTE)
    elif dataset.has_city_columns and not configured_geocoder.uses_names:
        input_log.note(RankingCaveat(UNUSED_LABELS_NOTE.format(geocoder=config.geocoder.name)))
    gold, rules = dataset.gold, task.build_rules()
    items = ItemIndex(gold.items.keys, clusters=gold.clusters)

    # Do everything that needs the runs' points, and then free them: they are the largest arrays in memory.
    locations = locate_items(
        gold,
        dataset.runs,
        geocoder,
        task.radius_km,
        train=dataset.train if baselines else None,
        named_runs=dataset.named_runs,
        include_continents=CONTINENT in config.granularities,
    )
    writers = build_writers(config, dataset, locations)
    official_view = None
    if wnut.is_official_accuracy_enabled(task, config):
        official_view = wnut.build_official_view(gold, dataset.runs, locations.errors_km, items, input_log)
    dataset = replace(dataset, runs={})
    release_unused_memory()

    # Build the views and the slices, and then free the geocoded rows.
    builder = GranularityViewBuilder(locations, items, rules, input_log, baselines, config.seed)
    place_views = [view.add_replicates(input_log.replicates) for view in builder.build_views(geocoder, config)]
    distance_view = _build_distance_view(locations, items, rules, input_log)
    cities = population.find_gold_cities(gold, locations, geocoder) if geocoder else None
    slices = population.build_population_slices(cities) if cities else {}
    slices |= dataset.slices | build_place_slices(dataset.place_slice_names, gold, locations)
    unscored_views = _build_unscored_views(place_views, locations)
    del locations, builder
    if not place_views and not distance_view:
        raise UserError("Nothing can be scored: no gold item has a place, and no run has coordinates.")

    # Compute the task's own tables.
    urban_bias = population.compute_urban_bias(distance_view, cities) if distance_view and cities else []
    regional_accuracy = list(compute_regional_accuracy([*place_views, *unscored_views], gold))

    uses_gazetteer = bool(cities or dataset.named_runs or dataset.place_slice_names)
    return TaskData(
        views=[*place_views, *filter(None, [official_view, distance_view])],
        unscored_views=unscored_views,
        systems=systems,
        signature=_build_signature(task, geocoder, dataset),
        slices=slices,
        tables={REGIONS: regional_accuracy, URBAN_BIAS: urban_bias},
        exports=writers,
        geocoder=geocoder.signature if geocoder else "",
        unplaced=count_unplaced_items(place_views),
        credits=_list_credits(geocoder, uses_gazetteer),
        is_seeded=bool(config.systems.models or (place_views and "stratified" in baselines)),
    )


def _describe_systems(
    run_names: Iterable[str], baselines: Sequence[str], is_trained: bool, input_log: InputLog
) -> dict[str, SystemInfo]:
    """Return the description of each run and baseline, and note if the baselines have no training data."""
    systems = {name: SystemInfo(name) for name in run_names}
    for name in baselines:
        label = name if is_trained else f"{name} (from gold)"
        trivial.add_system(systems, name, SystemInfo(label, baseline=True, constant=name == "majority"))
    if not systems:
        raise UserError(NO_SYSTEMS_MESSAGE)
    if baselines and not is_trained:
        input_log.note(UNTRAINED_BASELINES_NOTE)
    return systems


def _build_distance_view(locations: Locations, items: ItemIndex, rules: Rules, input_log: InputLog) -> View | None:
    """Return the view of error distances, or None if no run has any."""
    if not locations.errors_km:
        return None
    return View(
        DISTANCE.name,
        DISTANCE,
        items,
        ImplicitTarget.from_item_count(len(locations.gold_rows)),
        locations.errors_km,
        rules,
        candidates=locations.candidate_errors,
        replicates=input_log.replicates,
    )


def _build_unscored_views(place_views: Sequence[View], locations: Locations) -> list[View]:
    """Return a view of continents for the tables of classes, if countries are scored and continents are not."""
    views_by_name = {view.name: view for view in place_views}
    if locations.places is None or "country" not in views_by_name or CONTINENT in views_by_name:
        return []
    country_view = views_by_name["country"]
    locations = replace(locations, places=add_continents(locations.places))
    # The view has no scores, so its notes go to a separate log and are discarded.
    view = GranularityViewBuilder(locations, country_view.items, country_view.rules, InputLog()).build_view(CONTINENT)
    if view is None:
        return []
    predictions = {run: codes.astype(np.int8) for run, codes in view.predictions.items()}  # to save memory
    return [replace(view, predictions=predictions, replicates=country_view.replicates)]


def _build_signature(task: GeolocationConfig, geocoder: Geocoder | None, dataset: PointDataset) -> list[str]:
    label_set = ", ".join(task.build_rules().listed_labels) or task.label_set
    parts = [f"geocoder {geocoder.signature}"] if geocoder else []
    parts += [f"radius {task.radius_km:.10g} km", f"missing {task.missing}", f"label set {label_set}"]
    if task.micro_precision == "gold_places":
        parts.append("micro P over gold places")
    if dataset.named_runs:
        parts.append(f"names {name_index.load_name_index().version}")
    if task.per_post:
        parts.append("homes from posts")
    return parts


def _list_credits(geocoder: Geocoder | None, uses_gazetteer: bool) -> list[str]:
    credits = [geocoder.attribution if geocoder else "", Offline.attribution if uses_gazetteer else ""]
    return list(dict.fromkeys(filter(None, credits)))
