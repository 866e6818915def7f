"""Instantiates the geocoder that a config selects."""

import inspect
from annotationlib import Format
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import fields
from typing import Protocol, cast

from evalrunner.data.places import Places
from evalrunner.geocoding.base import Geocoder
from evalrunner.schema.config import GeocoderConfig
from evalrunner.schema.instantiation import instantiate_targets
from evalrunner.schema.task import UnusedSetting
from evalrunner.utils.arrays import Floats
from evalrunner.utils.errors import UserError
from evalrunner.utils.imports import import_object


class PointResolver(Protocol):
    """The protocol of a custom geocoder, which need not subclass `Geocoder`. It may also declare `levels`."""

    signature: str
    attribution: str

    def resolve(self, lat: Floats, lon: Floats) -> Places:
        """Return the places of the points `(lat, lon)`, which are distinct, valid and in degrees."""


class _ResolverAdapter(Geocoder):
    """Adapts a `PointResolver` to the `Geocoder` interface."""

    def __init__(self, resolver: PointResolver) -> None:
        self._resolver = resolver
        self.attribution = resolver.attribution
        self.levels = get_declared_levels(resolver)

    @property
    def signature(self) -> str:
        return self._resolver.signature

    def resolve(self, lat: Floats, lon: Floats) -> Places:
        return self._resolver.resolve(lat, lon)


def resolve_geocoder_target(config: GeocoderConfig) -> object:
    """Return the class or object that `config._target_` refers to, without calling it.

    Raises:
        UserError: If an imported target has no `resolve(lat, lon)` method. A config can come from an untrusted source,
            and must not be able to call arbitrary code.
    """
    if not isinstance(config._target_, str | None):
        return config._target_
    target = import_object(str(config._target_), "geocoder._target_")
    if not _has_resolve_method(target):
        raise UserError(
            f"geocoder._target_: '{config._target_}' is no geocoder. Expected a class with resolve(self, lat, lon)."
        )
    return target


def make_geocoder(config: GeocoderConfig) -> Geocoder:
    """Return the geocoder for `config`. A class is instantiated with the settings that its constructor accepts."""
    target = resolve_geocoder_target(config)
    if isinstance(target, type):
        target = target(**instantiate_targets(_select_arguments(config, target), "geocoder"))
    return target if isinstance(target, Geocoder) else _ResolverAdapter(cast(PointResolver, target))


def get_declared_levels(target: object) -> Sequence[str] | None:
    """Return `target.levels`, or None if it is undefined or, for a class, known only to its instances."""
    levels = getattr(target, "levels", None)
    return levels if isinstance(levels, Sequence) else None


def find_unused_settings(config: GeocoderConfig) -> Iterator[UnusedSetting]:
    """Yield the key of each setting in `config` that the selected geocoder does not accept, with the reason."""
    accepted_names = _get_accepted_setting_names(resolve_geocoder_target(config))
    if accepted_names is None:
        return
    reason = f"the setting means nothing to geocoder={config.name}, which accepts {', '.join(accepted_names) or 'none'}"
    for name in _get_settings(config):
        if name not in accepted_names:
            yield f"geocoder.{name}", reason
            yield f"geocoder.options:{name}", reason


def _select_arguments(config: GeocoderConfig, geocoder_class: type) -> dict[str, object]:
    """Return the settings in `config` to pass to the constructor of `geocoder_class`.

    Settings that it does not accept are omitted, because in a sweep they can belong to another job's geocoder. Unset
    ones are omitted if the constructor has a default.
    """
    accepted_names = _get_accepted_setting_names(geocoder_class)
    parameters = _get_signature(geocoder_class).parameters
    required_names = {name for name, parameter in parameters.items() if parameter.default is parameter.empty}
    return {
        name: value
        for name, value in _get_settings(config).items()
        if (accepted_names is None or name in accepted_names) and (value is not None or name in required_names)
    }


def _get_settings(config: GeocoderConfig) -> dict[str, object]:
    names = (field.name for field in fields(config) if field.name not in ("_target_", "name", "options"))
    return {name: getattr(config, name) for name in names} | config.options


def _get_accepted_setting_names(target: object) -> Collection[str] | None:
    """Return the names of the settings that `target` accepts, or None if it accepts any name."""
    if not isinstance(target, type):
        return ()
    parameters = _get_signature(target).parameters
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
        return getattr(target, "setting_names", None)
    return list(parameters)


def _has_resolve_method(target: object) -> bool:
    resolve = getattr(target, "resolve", None)
    if not inspect.isroutine(resolve) or inspect.ismodule(target):
        return False
    is_unbound = inspect.isfunction(resolve) and isinstance(target, type)
    arguments = ("self", "lat", "lon") if is_unbound else ("lat", "lon")
    try:
        _get_signature(resolve).bind(*arguments)
    except TypeError, ValueError:
        return False
    return True


def _get_signature(function: Callable[..., object]) -> inspect.Signature:
    """Return the signature of `function`, whose annotations may name types that only type checkers import."""
    return inspect.signature(function, annotation_format=Format.FORWARDREF)
