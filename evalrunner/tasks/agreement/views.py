"""Builds a view for each set of labels and each panel of annotators: all of them, and every pair."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

import numpy as np

from evalrunner.data.items import ItemIndex
from evalrunner.data.targets import ImplicitTarget
from evalrunner.data.views import View
from evalrunner.inputs.cells import choose_spellings
from evalrunner.inputs.dataset import load_dataset
from evalrunner.inputs.input_log import InputLog
from evalrunner.inputs.labels.label_set import recode_labels
from evalrunner.results.provenance import SystemInfo
from evalrunner.schema.config import ViewConfig
from evalrunner.task_api.task import Config
from evalrunner.task_api.task_data import TaskData
from evalrunner.tasks.agreement.config import AgreementConfig
from evalrunner.tasks.agreement.metrics import PANEL_KINDS
from evalrunner.tasks.agreement.reader import AnnotatorReader
from evalrunner.tasks.labels.reader import LabelsByRun
from evalrunner.tasks.labels.views import build_item_index, describe_self_pairs
from evalrunner.utils.arrays import Coded, Ints
from evalrunner.utils.errors import UserError

FULL_PANEL_NAME = "all annotators"

Panels = Mapping[str, Sequence[str]]  # the annotators of each panel


def build_task_data(task: AgreementConfig, config: Config, input_log: InputLog) -> TaskData:
    """Read the annotators' files, and return the views of every panel."""
    dataset = load_dataset(config, AnnotatorReader(task, config), input_log)
    panels = _build_panels(list(dataset.runs))
    items = build_item_index(dataset.gold, task.grouped, clusters=None)
    views = list(_build_views(task, items, dataset.runs, panels, input_log))
    if not views:
        raise UserError("systems.runs: no two annotators labelled the same item in the same view.")
    return TaskData(
        views=views,
        systems={panel: SystemInfo(panel) for panel in panels},
        signature=[f"{len(dataset.runs)} annotators", "kappas pooled over items", describe_self_pairs(task.self_pairs)],
        slices=dataset.slices,
    )


def _build_panels(annotators: Sequence[str]) -> Panels:
    panels = {FULL_PANEL_NAME: annotators}
    if len(annotators) > 2:
        panels |= {" + ".join(pair): pair for pair in combinations(annotators, 2)}
    return panels


def _build_views(
    task: AgreementConfig, items: ItemIndex, annotations: LabelsByRun, panels: Panels, input_log: InputLog
) -> Iterator[View]:
    """Yield a view for each of `task.views` and `panels`, on the items that all of the panel's annotators labelled."""
    rules = task.build_rules()
    for view_name, view_config in task.views.items():
        for panel, annotators in panels.items():
            if not all(view_name in annotations[annotator] for annotator in annotators):
                continue
            codes = _stack_labels([annotations[annotator][view_name] for annotator in annotators], view_config)
            has_all_labels, has_any_label = (codes >= 0).all(axis=1), (codes >= 0).any(axis=1)
            if panel == FULL_PANEL_NAME and (incomplete_count := np.count_nonzero(has_any_label & ~has_all_labels)):
                input_log.note(
                    f"{view_name}: {incomplete_count:,} items were not labelled by every annotator. "
                    "They count only for the sets of annotators that all labelled them."
                )
            if has_all_labels.any():
                kind = PANEL_KINDS[view_config.kind]
                yield View(view_name, kind, items, ImplicitTarget(has_all_labels), {panel: codes}, rules)


def _stack_labels(columns: Sequence[Coded], view_config: ViewConfig) -> Ints:
    """Return the annotators' `columns` as codes of shape (items, annotators), in which equal labels have one code."""
    label_names = sorted({name for column in columns for name in column.names})
    if view_config.kind != "clusters" and not view_config.labels:
        # Without declared labels, annotators can spell one label differently.
        label_names = sorted(set(choose_spellings(dict.fromkeys(label_names, 1)).values()))
    reference = Coded(columns[0].codes, label_names)
    return np.column_stack([recode_labels(column, reference, view_config.kind) for column in columns])
