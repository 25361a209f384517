"""The guess that a project is for TPUs."""

import pytest
from packaging_files import ELSEWHERE, PIXI_LOCK, POETRY_LOCK, poetry, pyproject, venv

from pallas_lint.project.backend import project_backend


@pytest.mark.parametrize(
    ("files", "backend"),
    [
        ({"pyproject.toml": pyproject("jax")}, None),
        ({"pyproject.toml": pyproject("jax[tpu]")}, "tpu"),
        ({"pyproject.toml": pyproject("jax[tpu,k8s]>=0.5", "barracuda")}, "tpu"),
        ({"pyproject.toml": poetry('{version = "*", extras = ["tpu"]}', ".group.a")}, "tpu"),
        ({"requirements.txt": f"jax[TPU]; {ELSEWHERE}", "lib/requirements.txt": "jax"}, "tpu"),
        # These list the extras that JAX offers, which the project does not install.
        ({"requirements.txt": "jax[tpu]", "poetry.lock": POETRY_LOCK, "pixi.lock": PIXI_LOCK}, "tpu"),
    ],
)
def test_backend(project, files, backend):
    assert project_backend(project(files), "") == backend


@pytest.mark.parametrize(
    "sign",
    [
        {"pyproject.toml": pyproject("jax[cuda12]")},
        {"pyproject.toml": pyproject(f"jax[rocm]; {ELSEWHERE}")},
        {"pyproject.toml": pyproject("tokamax[test, gpu]")},
        {"pyproject.toml": poetry('{version = "*", extras = ["gpu"]}', ".group.a")},
        {"requirements-a.txt": "jax-cuda12-plugin"},
        {"requirements-a.txt": "-f https://index.example/jax_cuda_releases.html"},
        {"requirements/a.txt": "torch==2.5.0+cu121"},
        {"lib/requirements.txt": "jax_triton"},
        {"setup.py": "setup(extras_require={name: [f'jax[{name}]'] for name in ('tpu', 'cuda12')})"},
        {"environment.yml": "dependencies: ['jaxlib=*=*cuda*']"},
        {"pixi.toml": '[system-requirements]\ncuda = "12"'},
        {"uv.lock": '[[package]]\nname = "nvidia-cublas-cu12"\nversion = "12.0"'},
        {"Pipfile.lock": '{"develop": {"jax-cuda12-pjrt": {}}}'},
        {"Dockerfile.gpu": "FROM nvidia/cuda:12.6.0-base"},
        venv(".venv", "jax_cuda12_plugin-0.5.3"),
    ],
    ids=str,
)
def test_any_sign_of_a_gpu_stops_the_guess(project, sign):
    assert project_backend(project({"requirements.txt": "jax[tpu]"}), "") == "tpu"
    assert project_backend(project(sign), "") is None


def test_a_scripts_metadata_counts(project):
    text = '# /// script\n# dependencies = ["jax[tpu]"]\n# ///\n'
    assert project_backend(project({}), text) == "tpu"
    assert project_backend(project({"requirements.txt": "jax[tpu]"}), text.replace("tpu", "cuda13")) is None
