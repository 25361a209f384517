import os
import subprocess

import pytest
from samples import write

from pallas_lint.frontends.cli.discovery import Discovery
from pallas_lint.frontends.config.resolver import Layer, Resolver


def files(*paths):
    return Discovery(Resolver(Layer({}))).files(paths)


def touch(names):
    for name in names.split():
        write(name, "")


def test_a_folder_gives_sources_once_and_in_order():
    touch("b.py a/n.ipynb a/x.txt a/._n.py env/pyvenv.cfg env/e.py .tox/t.py a/.ipynb_checkpoints/n.ipynb script")
    os.symlink(".", "loop")
    os.symlink("gone", ".#b.py")
    os.mkfifo("pipe.py")
    assert files(".", "b.py", "script") == ["./a/n.ipynb", "./b.py", "script"]


@pytest.mark.parametrize(
    "ignores",
    [
        {".gitignore": "build/\n*_gen.py\n!keep_gen.py\n/a.py\n"},
        {".gitignore": "*_gen.py\n", "src/.gitignore": "!b_gen.py\n/a.py\n"},
        {".gitignore": "build/\n!build/a.py\n"},
        {".gitignore": "build/*\n!build/a.py\n"},
        {".gitignore": "build/**\n!build/a.py\n"},
        {".gitignore": "*\n!*/\n!a.py\n"},
        {".gitignore": "/*\n!src/\n"},
        {".gitignore": "a.py\n", "src/.gitignore": "!deep\n"},
        {".gitignore": "/*\n!/src\nsrc/deep\n"},
        {".gitignore": "\ufeffbuild\r\n# a.py\r\n!\r\nbroken\\\r\n"},
        {".git/info/exclude": "a.py\n", "src/.gitignore": "!a.py\n"},
    ],
)
def test_it_skips_what_git_ignores(ignores):
    subprocess.run(["git", "init", "-q"], check=True)
    touch("a.py build/a.py build/c.py src/a.py src/b_gen.py src/keep_gen.py src/deep/a.py src/build/d.py")
    for name, text in ignores.items():
        write(name, text)
    for root in (".", "src"):
        listing = ["git", "-c", "core.excludesFile=", "ls-files", "--others", "--exclude-standard", f"{root}/*.py"]
        assert [os.path.normpath(name) for name in files(root)] == subprocess.check_output(listing, text=True).split()


def test_a_named_path_is_checked_although_git_ignores_it():
    touch("build/deep/a.py")
    write(".gitignore", "build\n")
    assert files(".") == []
    assert files("build") == files("build/deep") == files("build/deep/a.py") == ["build/deep/a.py"]


def test_exclude_also_applies_to_named_paths_and_says_so(check):
    touch("vendor/a.py b.py c.py")
    write("pyproject.toml", '[tool.pallas-lint]\nexclude = ["vendor/"]\n')
    assert files(".") == ["./b.py", "./c.py"]
    outcome = check("vendor/a.py", "b.py", "c.py", "--exclude=c.py")
    assert "in 1 file" in outcome.err
    assert "Skipped 2 named paths" in outcome.err
