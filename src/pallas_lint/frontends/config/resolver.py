"""The settings that apply to a file: `[tool.pallas-lint]`, then its overrides, then the flags."""

from __future__ import annotations

import argparse
import os
from collections.abc import Mapping
from functools import cached_property
from typing import Any, NamedTuple

from pallas_lint.frontends.config.pyprojects import pyprojects_above
from pallas_lint.frontends.config.selection import Prefixes, Selection, to_prefixes
from pallas_lint.frontends.wording import did_you_mean
from pallas_lint.project.folders import folders_above
from pallas_lint.project.patterns import Patterns
from pallas_lint.settings import BACKENDS, Settings, SettingsError, parse_version

_TABLE = "tool.pallas-lint"
_TOPS = ("pyproject.toml", ".git")
CACHE_FOLDER = ".pallas_lint_cache"
_LAYER_KEYS = ("backend", "jax-version", "device", "strict", "select", "ignore")


class Layer(NamedTuple):
    """What one source of settings says. `values` holds fields of Settings."""

    values: Mapping[str, Any]
    select: Prefixes | None = None
    ignore: Prefixes = ()
    paths: Patterns | None = None


class Config(NamedTuple):
    """One `[tool.pallas-lint]` table. If it cannot be used it is empty, and `problem` says why in one line."""

    layers: tuple[Layer, ...] = ()
    exclude: Patterns | None = None
    problem: str | None = None
    cache: str | None = None  # An absolute folder.

    def excludes(self, path: str, is_folder: bool = False) -> bool:
        return bool(self.exclude and self.exclude.covers(path, is_folder))


class Resolver:
    """Finds the settings for absolute paths, and reads each file once. Raises SettingsError for a wrong flag."""

    def __init__(self, flags: Layer, isolated: bool = False) -> None:
        for name, value in flags.values.items():
            _check_value(name, value)
        self._flags = flags
        self._isolated = isolated
        self.exclude: Patterns | None = None  # From the command line.
        self._by_folder: dict[str, Config] = {}
        self._by_file: dict[str, Config | None] = {}

    def config_for(self, folder: str) -> Config:
        """The table of the nearest pyproject.toml that has one."""
        if folder not in self._by_folder:
            found = filter(None, map(self._load, () if self._isolated else pyprojects_above(folder)))
            self._by_folder[folder] = next(found, Config())
        return self._by_folder[folder]

    def options_for(self, path: str) -> tuple[Settings, Selection]:
        values: dict[str, Any] = {}
        selection = Selection()
        config = self.config_for(os.path.dirname(path))
        for layer in (*config.layers, self._flags):
            if layer.paths is None or layer.paths.covers(path):
                values.update(layer.values)
                selection = selection.updated(layer.select, layer.ignore)
        return Settings(
            **values, exclude=tuple(each.written for each in (config.exclude, self.exclude) if each)
        ), selection

    def cache_for(self, path: str) -> str:
        """The folder that the file's table gives, else one at the top of the project that we are run in."""
        return self.config_for(os.path.dirname(path)).cache or self._default_cache

    @cached_property
    def _default_cache(self) -> str:
        here = os.getcwd()
        tops = (top for top in folders_above(here) for name in _TOPS if os.path.exists(os.path.join(top, name)))
        return self.config_for(here).cache or os.path.join(next(tops, here), CACHE_FOLDER)

    def problems(self) -> list[str]:
        """What is wrong with the files that were read so far."""
        return [config.problem for config in self._by_file.values() if config and config.problem]

    def _load(self, path: str) -> Config | None:
        if path not in self._by_file:
            try:
                self._by_file[path] = _read(path)
            except SettingsError as error:
                shown = path.removeprefix(os.path.join(os.getcwd(), ""))
                self._by_file[path] = Config(problem=f"{shown}: {error}")
        return self._by_file[path]


def resolver_for(arguments: argparse.Namespace) -> Resolver:
    """With the command's flags. Raises SettingsError."""
    flags = vars(arguments)
    values = {name: flags[name] for name in ("backend", "jax_version", "device", "strict") if flags[name] is not None}
    select, ignore = (to_prefixes(flags[name]) if flags.get(name) else None for name in ("select", "ignore"))
    return Resolver(Layer(values, select, ignore or ()), arguments.isolated)


def _read(path: str) -> Config | None:
    import tomllib

    try:
        with open(path, encoding="utf-8-sig") as file:
            tools = tomllib.loads(file.read()).get("tool")
    except OSError as error:
        raise SettingsError(f"cannot read it: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise SettingsError(f"not valid TOML: {error}") from error
    if not isinstance(tools, dict):
        return None
    if "pallas-lint" not in tools:
        if "pallas_lint" in tools:
            raise SettingsError(f"unknown table 'tool.pallas_lint' (did you mean {_TABLE!r}?)")
        return None
    table, folder = tools["pallas-lint"], os.path.dirname(path)
    layers = [_layer(table, _TABLE, ("exclude", "overrides", "cache-dir"))]
    overrides = table.get("overrides", [])
    if not isinstance(overrides, list):
        raise SettingsError(f"{_TABLE}.overrides: write each override as a [[{_TABLE}.overrides]] table with `paths`")
    for index, override in enumerate(overrides):
        where = f"{_TABLE}.overrides[{index}]"
        layer = _layer(override, where, ("paths",))
        if not (paths := _patterns(override, "paths", where, folder)):
            raise SettingsError(f'{where}: `paths` is missing or empty; write it as paths = ["kernels/gpu/"]')
        layers.append(layer._replace(paths=paths))
    cache = table.get("cache-dir", CACHE_FOLDER)
    if not isinstance(cache, str) or not cache:
        raise SettingsError(f"{_TABLE}.cache-dir: expected a path in quotes, not {cache!r}")
    exclude = _patterns(table, "exclude", _TABLE, folder)
    return Config(tuple(layers), exclude, cache=os.path.join(folder, os.path.expanduser(cache)))


def _layer(table: object, where: str, other_keys: tuple[str, ...]) -> Layer:
    if not isinstance(table, dict):
        raise SettingsError(f"{where}: expected a table, not {table!r}")
    valid = _LAYER_KEYS + other_keys
    values, rules = {}, {}
    for key, value in table.items():
        if key not in valid:
            raise SettingsError(
                f"{where}: unknown key {key!r}{did_you_mean(key, valid)}; the keys are {', '.join(valid)}"
            )
        try:
            if key in ("select", "ignore"):
                rules[key] = to_prefixes(_strings(value))
            elif key in _LAYER_KEYS:
                name = key.replace("-", "_")
                _check_value(name, value)
                values[name] = value
        except SettingsError as error:
            raise SettingsError(f"{where}.{key}: {error}") from error
    return Layer(values, rules.get("select"), rules.get("ignore", ()))


def _patterns(table: Mapping[str, object], key: str, where: str, folder: str) -> Patterns | None:
    try:
        lines = _strings(table.get(key, []))
        return Patterns.from_settings(folder, lines) if lines else None
    except ValueError as error:
        raise SettingsError(f"{where}.{key}: {error}") from error


def _strings(value: object) -> list[str]:
    if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
        raise SettingsError(f"expected a list of strings, not {value!r}")
    return value


def _check_value(name: str, value: object) -> None:
    if name == "strict":
        if not isinstance(value, bool):
            raise SettingsError(f"expected true or false, not {value!r}")
    elif not isinstance(value, str):
        raise SettingsError(f"expected a string in quotes, not {value!r}")
    elif name == "jax_version":
        parse_version(value)
    elif value not in (valid := BACKENDS if name == "backend" else _devices()):
        raise SettingsError(f"invalid {name} {value!r}{did_you_mean(value, valid)}; choose from {', '.join(valid)}")


def _devices() -> tuple[str, ...]:
    from pallas_lint.data.devices import DEVICES

    return tuple(DEVICES)
