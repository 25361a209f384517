"""What each packaging file says about JAX."""

import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from packaging_files import CONDA_LOCK, NEWEST, PDM_LOCK, PIXI_LOCK, POETRY_LOCK, lock, poetry, pyproject, short

from pallas_lint.project.formats import packaging_files

GIT = "https://github.com/jax-ml/jax"

FILES = [
    ("uv.lock", lock("0.5.3"), "0.5.3"),
    ("uv.lock", lock("0.5.3.dev20250301+abc"), "0.5.3"),
    ("poetry.lock", POETRY_LOCK, "0.5.3"),
    ("pdm.lock", PDM_LOCK, "0.5.3"),
    ("pylock.toml", lock("0.5.3").replace("package", "packages"), "0.5.3"),
    ("pylock.toml", "[[packages]]\n  version = '0.5.3'\n  name = 'jax'\n  marker = '\"a\" in extras'", "0.5.3"),
    ("pylock.toml", '[[packages]]\nname = "jax"\n[packages.vcs]\nrequested-revision = "jax-v0.5.3"', "0.5.3"),
    ("pylock.tpu.toml", lock("0.5.3").replace("package", "packages"), "0.5.3?"),
    (
        "Pipfile.lock",
        '{"default": {"jax": {"version": "==0.5.3"}}, "develop": {"jax": {"version": "==0.6.0"}}}',
        "0.5.3",
    ),
    ("pixi.lock", PIXI_LOCK, "0.5.3"),
    ("conda-lock.yml", CONDA_LOCK, "0.5.3"),
    ("conda-linux-64.lock", "@EXPLICIT\nhttps://channel.example/noarch/jax-0.5.3-pyhd8ed1ab_0.conda#6aef\n", "0.5.3?"),
    ("requirements.lock", "-e file:.\njax==0.5.3\n    # via p\n", "0.5.3"),
    ("pyproject.toml", pyproject("jaxlib==0.1", "jaxtyping==0.3.0", "JAX[tpu] == 0.8.2"), "0.8.2"),
    ("pyproject.toml", pyproject("jax (>=0.5,<0.9)"), "0.8.3?"),
    ("pyproject.toml", pyproject("jax==0.7.*"), "0.7.2?"),
    ("pyproject.toml", pyproject("jax", more='[tool.uv]\nconstraint-dependencies = ["jax==0.5.3"]'), "0.5.3"),
    ("pyproject.toml", pyproject("jax>=0.8", more='[tool.uv]\noverride-dependencies = ["jax==0.5.3"]'), "0.5.3"),
    ("pyproject.toml", pyproject("jax", more=f'[tool.uv.sources]\njax = {{git="{GIT}", tag="jax-v0.5.3"}}'), "0.5.3"),
    ("pyproject.toml", pyproject("jax<0.6", more='[tool.uv.sources]\njax = {index = "a"}'), "0.5.3?"),
    ("pyproject.toml", '[dependency-groups]\ndev = [{include-group = "a"}, "jax==0.5.3"]', "0.5.3?"),
    ("pyproject.toml", '[tool.pdm.dev-dependencies]\ndev = ["jax==0.5.3"]', "0.5.3?"),
    ("pyproject.toml", '[tool.hatch.envs.default]\ndependencies = ["jax==0.5.3"]', "0.5.3?"),
    ("pyproject.toml", '[tool.pixi.pypi-dependencies]\njax = {version = "==0.5.3"}', "0.5.3"),
    ("pyproject.toml", poetry('"0.5.3"'), "0.5.3"),
    ("pyproject.toml", poetry('"^0.6.1"'), "0.6.2?"),
    ("pyproject.toml", poetry('"~0.6"'), "0.6.2?"),
    ("pyproject.toml", poetry('">= 0.5 < 0.7"'), "0.6.2?"),
    ("pyproject.toml", poetry('"^0.4.38 || ^0.5"'), "0.5.3?"),
    ("pyproject.toml", poetry('"0.4.38 | 0.5.1"'), "0.5.1?"),
    ("pyproject.toml", poetry('"*"'), NEWEST),
    ("pyproject.toml", poetry('{version = "0.5.3", optional = true}'), "0.5.3?"),
    ("pyproject.toml", poetry(f'{{git = "{GIT}.git", rev = "jax-v0.5.3"}}'), "0.5.3"),
    ("pyproject.toml", poetry('[{version = "0.5.1", source = "a"}, {version = "0.5.3", source = "b"}]'), "0.5.3?"),
    ("pyproject.toml", poetry('"0.5.3"', ".group.tpu"), "0.5.3?"),
    ("pyproject.toml", poetry('"^0.5"', ".group.tpu"), "0.5.3?"),
    ("uv.toml", 'constraint-dependencies = ["jax==0.5.3"]', "0.5.3"),
    ("Pipfile", '[[source]]\nname = "a"\n[packages]\njax = {version = "==0.5.3", extras = ["tpu"]}', "0.5.3"),
    ("Pipfile", f'[packages]\njax = {{git = "{GIT}.git", ref = "jax-v0.5.3"}}', "0.5.3"),
    ("Pipfile", '[dev-packages]\njax = "~=0.5.0"', "0.5.3?"),
    ("pixi.toml", '[dependencies]\npython = "3.12.*"\njax = ">=0.5.0,<0.6"', "0.5.3?"),
    ("pixi.toml", '[target.linux-64.dependencies]\njax = {version = "0.5.3.*", build = "py*"}', "0.5.3?"),
    ("pixi.toml", '[feature.tpu.pypi-dependencies]\njax = "==0.5.1"', "0.5.1?"),
    ("setup.cfg", "[options]\ninstall_requires =\n    numpy\n    jax==0.5.3  # 100%\n", "0.5.3"),
    ("setup.cfg", "[options]\ninstall_requires = numpy; jax==0.5.3\n", "0.5.3"),
    ("setup.cfg", "[options.extras_require]\ntpu =\n    jax[tpu]==0.5.3\n", "0.5.3?"),
    ("setup.py", 'setup(install_requires=["jax==0.5.3"], extras_require={"a": ["jax==0.6.0"]})', "0.5.3"),
    ("setup.py", 'V = "0.5.3"\nR: list = [f"jax=={V}"]\nsetuptools.setup(install_requires=R + read())', "0.5.3"),
    ("setup.py", 'R = ["jax==0.5.1"]\nif new:\n    R = ["jax==0.5.3"]\nsetup(install_requires=R)', "0.5.3?"),
    ("setup.py", 'setup(install_requires=[f"jax=={version()}"], keywords=["jax"])', NEWEST),
    ("environment.yml", "name:\ndependencies:\n  - jax=0.5.3=pyhd8ed1ab_0\n  - jaxlib=0.5.1=cpu_py312_2\n", "0.5.3"),
    ("environment.yml", "dependencies:\n- conda-forge::jax==0.5.3  # Pinned.\n", "0.5.3"),
    ("environment.yml", "dependencies: [python=3.12, 'jax 0.5.3 py*']\n", "0.5.3"),
    ("environment.yml", "dependencies:\n- jax=0.5\n", "0.5.3?"),
    ("environment.yml", "dependencies:\n- jax >= 0.5, < 0.7\n- jaxlib=*=*cpu*\n", "0.6.2?"),
    ("environment.yml", "dependencies:\n- jax[version='>=0.5,<0.6']\n", "0.5.3?"),
    ("environment.yaml", "dependencies:\n- jax=0.4.38\n- pip:\n  - --pre\n  - jax[tpu]==0.5.3\n", "0.5.3"),
    ("environment-tpu.yml", "dependencies:\n- jax=0.5.3\n", "0.5.3?"),
    ("requirements.txt", "jax[tpu]==0.7.1 \\\n    --hash=sha256:00 \\\n    --hash=sha256:01\n    # via p\n", "0.7.1"),
    ("requirements.txt", "jax[tpu]==0.7.1 -f https://index.example/jax-releases/a.html  # Pinned.", "0.7.1"),
    ("requirements.txt", "# platform: linux-64\njax=0.5.3=pyhd8ed1ab_0\n", "0.5.3"),
    ("requirements.txt", f"jax @ git+{GIT}@jax-v0.5.3", "0.5.3"),
    ("requirements.txt", f"git+{GIT}.git@jax-v0.5.3", "0.5.3"),
    ("requirements.txt", "-e git+ssh://git@host.example/a/fork.git@jax-v0.5.3#egg=jax[tpu]", "0.5.3"),
    ("requirements.txt", f"{GIT}/archive/refs/tags/jax-v0.5.3.tar.gz", "0.5.3"),
    ("requirements.txt", "./wheels/jax-0.5.3-py3-none-any.whl", "0.5.3"),
    ("requirements.txt", f"jax @ git+{GIT}@main\ngit+{GIT}-triton@v0.2.0\n-e ../1.2.3/jax", NEWEST),
    ("requirements.txt", "jax\njaxlib==0.5.3+cuda12.cudnn89", "0.5.3"),
    ("requirements.txt", "jax\njax-cuda12-plugin==0.5.3", "0.5.3"),
    ("requirements.txt", "jax>=0.4\njaxlib<0.6", "0.5.3?"),
    ("requirements.txt", "jaxlib==0.5.1\njax==0.5.2", "0.5.2"),
    ("requirements.txt", "jax @ file:///b/jax_17/work\njaxlib @ file:///b/jaxlib-0.7.2-cp312-a.whl#sha256=00", "0.7.2"),
    ("requirements/base.txt", "jax==0.5.3", "0.5.3"),
    ("requirements/tpu.in", "jax==0.5.3", "0.5.3?"),
    ("constraints.txt", "jax==0.5.3", "0.5.3?"),
]


@pytest.mark.parametrize(("name", "content", "version"), FILES)
def test_file(found, name, content, version):
    jax = found({name: content})
    assert short(jax) == version
    assert (name in jax.origin) == (version != NEWEST)


SAVED = {
    "byte order mark": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "PowerShell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
}


@pytest.mark.parametrize("way", SAVED)
def test_files_as_people_save_them(project, found, way):
    for name, content, version in FILES:
        assert short(found({name: SAVED[way](content)})) == version, name
        (project({}).parents[2] / name).unlink()


def test_a_comment_in_another_encoding(found):
    assert short(found({"requirements.txt": "# größe\njax==0.5.3".encode("cp1252")})) == "0.5.3"


@pytest.mark.parametrize(
    "files",
    [
        {"requirements.txt": "-r a/b.txt", "a/b.txt": "-r ../requirements.txt\n--constraint=../pins"},
        {"pyproject.toml": '[tool.setuptools.dynamic]\ndependencies = {file = ["pins"]}'},
        {"setup.cfg": "[options]\ninstall_requires = file: pins"},
        {"environment.yml": "dependencies:\n- pip:\n  - -r pins"},
    ],
)
def test_files_that_a_file_names(found, files):
    assert found(files | {"pins": "jax==0.7.0"}) == ((0, 7, 0), "pins", False)


@pytest.mark.parametrize(
    "files",
    [
        {},
        {"uv.lock": b"\xff\x00", "requirements.txt": "jax==\n-r missing.txt\n-r \0"},
        {"pyproject.toml": 'project = "jax"\ndependency-groups = {a = 1}'},
        {"poetry.lock": lock("nonsense"), "Pipfile.lock": "[]", "environment.yml": "- dependencies: jax"},
    ],
)
def test_odd_files_say_nothing(found, files):
    assert short(found(files)) == NEWEST


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("pyproject.toml", "jax = ["),
        ("uv.lock", '[[package]]\nname = "jax"\n<<<<<<< HEAD\nversion = "0.5.3"'),
        ("Pipfile.lock", "[" * 10**5),
        ("environment.yml", "dependencies:\n\t- jax=0.5.3"),
        ("environment.yml", "dependencies:\xa0\n  - jax=0.5.3"),
        ("setup.py", "print 'jax'"),
        ("setup.cfg", "[options]\njax"),
    ],
    ids=range(7),
)
def test_a_guess_names_the_file_that_could_not_be_read(found, name, content):
    jax = found({name: content})
    assert short(jax) == NEWEST
    assert jax.origin.endswith(f"; {name} could not be read")


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.sampled_from(FILES), st.data())
def test_a_reader_refuses_damaged_text_with_a_value_error_only(file, data):
    name, content, _ = file
    start = data.draw(st.integers(0, len(content)))
    damage = data.draw(st.text("\n \"'[]{}=<>^~*|,.;:-#@0a", max_size=3))
    ((_, form),) = packaging_files([name])
    with contextlib.suppress(ValueError):
        declared = form.load()(content[:start] + damage + content[start + data.draw(st.integers(0, 4)) :])
        assert {each.name for each in declared.requirements} <= {"jax", "jaxlib", "python"}
