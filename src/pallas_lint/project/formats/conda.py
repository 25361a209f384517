"""conda's environment files."""

from __future__ import annotations

from pallas_lint.project.formats import pip
from pallas_lint.project.formats.matchspecs import from_matchspec
from pallas_lint.project.formats.tables import strings, table
from pallas_lint.project.requirements import Declared, shows_gpu


def read(text: str) -> Declared:
    """conda runs pip last, so what the `pip` list says of a package replaces what conda installed."""
    if "dependencies:" not in text or ("jax" not in text.lower() and "pip:" not in text):
        return Declared(shows_gpu=shows_gpu(text))
    import yaml

    try:
        dependencies = table(yaml.load(text, yaml.BaseLoader)).get("dependencies")
    except yaml.YAMLError as error:
        raise ValueError(str(error)) from error
    if not isinstance(dependencies, list):
        raise ValueError("it has no list of dependencies")
    by_pip = pip.read("\n".join(line for each in dependencies for line in strings(table(each).get("pip"))))
    replaced = {each.name for each in by_pip.requirements if each.is_bounded}
    by_conda = [found for found in map(from_matchspec, strings(dependencies)) if found and found.name not in replaced]
    return Declared((*by_conda, *by_pip.requirements), by_pip.includes, shows_gpu(text))
