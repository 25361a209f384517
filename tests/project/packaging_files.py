"""Packaging files for the tests, and versions as the tests write them."""

import sys

from pallas_lint.data.api import newest_release
from pallas_lint.settings import show_version

NEWEST = f"{show_version(newest_release())}?"
HERE, ELSEWHERE = f"sys_platform == '{sys.platform}'", "sys_platform == 'sunos5'"


def short(jax):
    """`0.5.3`, or `0.5.3?` if it is assumed."""
    return show_version(jax.number) + "?" * jax.assumed


def lock(*versions):
    packages = [("jaxlib", "0.1.0"), *(("jax", version) for version in versions)]
    return "".join(f'[[package]]\nname = "{name}"\nversion = "{version}"\n\n' for name, version in packages)


def pyproject(*requirements, more=""):
    return f"[project]\ndependencies = {list(requirements)!r}\n{more}\n"


def poetry(entry, group=""):
    return f"[tool.poetry{group}.dependencies]\njax = {entry}\n"


def venv(folder, *packages, python="3.12"):
    files = {f"{folder}/lib/python{python}/site-packages/{name}.dist-info/METADATA": "" for name in packages}
    return files | {f"{folder}/pyvenv.cfg": f"home = /nowhere/bin\nversion_info = {python}.1\n"}


# The shapes that the tools write, cut short.
UV_LOCK = """\
version = 1
requires-python = ">=3.10"

[[package]]
name = "jax"
version = "0.6.2"
source = { registry = "https://index.example/simple" }
resolution-markers = [
    "python_full_version < '3.11'",
]
dependencies = [
    { name = "jaxlib", version = "0.6.2" },
]

[package.optional-dependencies]
k8s = [
    { name = "kubernetes" },
]

[[package]]
name = "jax"
version = "0.10.2"
source = { registry = "https://index.example/simple" }
resolution-markers = [
    "python_full_version >= '3.12'",
    "python_full_version == '3.11.*'",
]
"""

POETRY_LOCK = """\
[[package]]
name = "jax"
version = "0.5.3"
optional = true
python-versions = ">=3.10"
groups = ["main", "dev"]
markers = {main = "extra == \\"tpu\\""}

[package.extras]
cuda12 = ["jax-cuda12-plugin[with-cuda] (==0.5.3)", "jaxlib (==0.5.3)"]

[metadata]
lock-version = "2.1"
"""

PDM_LOCK = """\
[metadata]
groups = ["default"]

[[package]]
name = "jax"
version = "0.5.3"
groups = ["default"]

[[package]]
name = "jax"
version = "0.5.3"
extras = ["tpu"]
groups = ["default"]
"""

PIXI_LOCK = """\
version: 7
environments:
  default:
    channels:
    - url: https://channel.example/main/
    packages:
      linux-64:
      - conda: https://channel.example/main/linux-64/jaxlib-0.5.1-cpu_py312h9a1a051_2.conda
      - conda: https://channel.example/main/noarch/jax-0.5.3-pyhd8ed1ab_0.conda
      - pypi: https://index.example/aa/jax_dataclasses-1.6.1-py3-none-any.whl
  newer:
    packages:
      linux-64:
      - pypi: https://index.example/aa/jax-0.9.1-py3-none-any.whl
packages:
- conda: https://channel.example/main/noarch/jax-0.5.3-pyhd8ed1ab_0.conda
  depends:
  - jaxlib >=0.5.1,<=0.5.3
- pypi: https://index.example/aa/jax-0.9.1-py3-none-any.whl
  name: jax
  version: 0.9.1
  requires_dist:
  - jax-cuda12-plugin ; extra == 'cuda'
"""

CONDA_LOCK = """\
version: 1
package:
- name: jax
  version: 0.5.3
  manager: conda
  platform: linux-64
  dependencies:
    jaxlib: '>=0.5.1'
  url: https://channel.example/main/noarch/jax-0.5.3-pyhd8ed1ab_0.conda
- name: jaxlib
  version: 0.5.1
  platform: linux-64
"""
