"""The JAX that the command uses, and what its summary says of it."""

import json

import pytest
from samples import IMPORTS, NEW_JAX, NEW_LINE, OLD_LINE, OLD_NAME, notebook, write

from pallas_lint.data.api import newest_release
from pallas_lint.settings import show_version

NEWEST = show_version(newest_release())


@pytest.fixture(autouse=True)
def _repository(tmp_path):
    (tmp_path / ".git").mkdir()


@pytest.mark.parametrize(
    ("cell", "version"),
    [
        ('!pip install -q "jax[tpu]==0.5.3" -f https://index.example/jax-releases/a.html', "0.5.3"),
        ("%pip install -U numpy 'jax[tpu] == 0.5.3'  # Not jax==0.6.0.", "0.5.3"),
        ("pip install jax==0.5.3", "0.5.3"),
        ("!uv pip install --system jax[tpu]==0.5.3", "0.5.3"),
        ("!uv add jax==0.5.3", "0.5.3"),
        ("import sys\n!{sys.executable} -m pip -q install jax==0.5.3 > /dev/null 2>&1", "0.5.3"),
        ("!pip uninstall -y jax==0.6.0 && pip3 install \\\n  flax \\\n  jax==0.5.3; echo done", "0.5.3"),
        ("!pip install git+https://github.com/jax-ml/jax@jax-v0.5.3#egg=jax", "0.5.3"),
        ("%conda install -y -c conda-forge jax=0.5.3", "0.5.3"),
        ("%%capture\n!pip install jax==0.5.3", "0.5.3"),
        ("%%bash\nset -e\npip install jax==0.5.3", "0.5.3"),
        ("log = !pip install jax==0.5.3", "0.5.3"),
        ("  !pip install jax==0.5.3", "0.5.3"),
        ("!pip install -r pins.txt", "0.5.3"),
        ("!pip install jax==0.9.1\n!pip install jax==0.5.3\n!pip install jax flax", "0.5.3"),
        ("!pip install 'jax>=0.5,<0.6'", "0.5.3?"),
        ("if colab:\n    !pip install jax==0.5.3", "0.5.3?"),
        ("!pip install jax=={VERSION}", f"{NEWEST}?"),
        ("# !pip install jax==0.5.3", f"{NEWEST}?"),
        ("text = '''\n!pip install jax==0.5.3\n'''", f"{NEWEST}?"),
        ("%%writefile a.sh\npip install jax==0.5.3", f"{NEWEST}?"),
        ("!echo pip install jax==0.5.3\n!pip install 'jax==0.5.3", f"{NEWEST}?"),
    ],
)
def test_a_notebooks_install_command(command, cell, version):
    write("pins.txt", "jax==0.5.3")
    write("n.ipynb", notebook(cell, IMPORTS))
    shown = json.loads(command("inspect", "n.ipynb", "--json").out)
    assert shown["jax_version"] + "?" * shown["jax_assumed"] == version


def test_a_notebook_is_fixed_for_the_jax_that_it_installs(check):
    write("requirements.txt", "jax==0.8.2")
    old = write("old.ipynb", notebook("!pip install jax==0.5.3", OLD_NAME))
    new = write("new.ipynb", notebook(f"{IMPORTS}!pip install jax==0.12.1\n{OLD_LINE}"))
    assert check("--fix").status == 0
    assert old.read_text() == notebook("!pip install jax==0.5.3", OLD_NAME)
    assert new.read_text() == notebook(f"{IMPORTS}!pip install jax==0.12.1\n{NEW_LINE}")


def test_both_front_ends_use_the_projects_environment(check, flake8):
    path = write("k.py", OLD_NAME)
    assert check().codes == flake8().codes == ["PAL601"]
    write(".venv/lib/python3.12/site-packages/jax-0.5.3.dist-info/METADATA", "")
    assert check("--fix").codes == flake8().codes == []
    assert path.read_text() == OLD_NAME


def test_the_summary_names_a_guess_and_how_to_set_it(command):
    for name in ("a.py", "b.py", "old\x1b/c.py"):
        write(name, IMPORTS)
    write("old\x1b/requirements.txt", "jax<0.6")
    counted, first, second, advice = command("check").lines
    assert first == f"Assumed JAX {NEWEST} for 2 files: the newest release that pallas-lint knows."
    assert (
        second
        == "Assumed JAX 0.5.3 for 1 file: the newest known release that fits jax<0.6 in old\\x1b/requirements.txt."
    )
    assert "--jax-version" in advice
    assert command("check", NEW_JAX).lines == [counted]


def test_many_guesses_share_a_line(command):
    for minor in range(6, 11):
        write(f"{minor:02}/k.py", IMPORTS)
        write(f"{minor:02}/requirements.txt", f"jax<0.{minor}")
    assert command("check").lines[4:-1] == ["Assumed JAX 0.8.3 or 0.9.2 for 2 other files."]


@pytest.mark.parametrize(
    ("version", "words"),
    [
        ("9.1.0", f"JAX 9.1.0 is newer than this pallas-lint knows: the results are true of JAX {NEWEST}."),
        ("0.4.20", "JAX 0.4.20 is older than 0.4.30, so the names of Pallas were not checked."),
    ],
)
def test_the_summary_names_a_release_beyond_the_tables(command, version, words):
    write("k.py", IMPORTS)
    _, line = command("check", f"--jax-version={version}").lines
    assert line.startswith(words)
