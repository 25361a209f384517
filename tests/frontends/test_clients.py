"""The real programs that users reach the linter through."""

import json
import os
import queue
import re
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from pylsp_jsonrpc.streams import JsonRpcStreamReader, JsonRpcStreamWriter
from samples import BAD, CALL, GOOD, MATMUL, NEW_NAME, OLD_NAME, RETURN, notebook, write

from cases import ROOT
from tools.proofs.jax_envs import cache_folder

pytestmark = pytest.mark.integration


def commit_all(folder):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    for arguments in (["init", "-q"], ["add", "."], [*identity, "commit", "-qm", "Add files"]):
        subprocess.run(["git", *arguments], cwd=folder, check=True)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The package as it is in the working tree, in a repository of its own."""
    folder = tmp_path_factory.mktemp("repository")
    for name in ("src", "rules"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for path in (ROOT / "pyproject.toml", ROOT / "README.md", ROOT / ".pre-commit-hooks.yaml", *ROOT.glob("LICENSE*")):
        shutil.copy(path, folder)
    commit_all(folder)
    return folder


@pytest.fixture
def pre_commit(tmp_path_factory):
    home = str(tmp_path_factory.mktemp("pre-commit"))

    def run(*arguments):
        environment = {**os.environ, "PRE_COMMIT_HOME": home}
        commit_all(".")
        command = [sys.executable, "-m", "pre_commit", *arguments, "--all-files"]
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    return run


def test_pre_commit_runs_the_check_hook_and_the_fix_hook(repository, pre_commit):
    write("pyproject.toml", '[tool.pallas-lint]\njax-version = "0.12.1"\nexclude = ["vendor"]\n')
    write("n.ipynb", notebook(BAD))
    old, vendored = write("old.py", OLD_NAME), write("vendor/old.py", OLD_NAME)
    run = pre_commit("try-repo", str(repository))
    checked, _, fixed = run.stdout.partition("- hook id: pallas-lint-fix\n")
    assert run.returncode == 1
    assert "n.ipynb:cell 2:8:" in checked, run.stdout
    assert "old.py:4:" in checked
    assert "files were modified by this hook" in fixed
    assert (old.read_text(), vendored.read_text()) == (NEW_NAME, OLD_NAME)


def test_a_hook_finds_the_projects_environment_and_the_active_one(repository, pre_commit, tmp_path, monkeypatch):
    for folder, version in (("own/.venv", "0.5.3"), ("active", "0.12.1")):
        write(f"{folder}/pyvenv.cfg", "")
        write(f"{folder}/lib/python3.12/site-packages/jax-{version}.dist-info/METADATA", "")
    monkeypatch.setenv("VIRTUAL_ENV", str(tmp_path / "active"))
    monkeypatch.setenv("PATH", str(tmp_path / "active" / "bin"), prepend=os.pathsep)
    own, other = write("own/k.py", OLD_NAME), write("other/k.py", OLD_NAME)
    run = pre_commit("try-repo", str(repository))
    assert "raises AttributeError in JAX 0.12.1\n" in run.stdout, run.stdout
    assert (own.read_text(), other.read_text()) == (OLD_NAME, NEW_NAME)


def test_the_plugin_is_an_additional_dependency_of_a_flake8_hook(repository, pre_commit):
    hook = "id: flake8, name: flake8, entry: flake8, language: python, types: [python], args: ['--select=PAL,E9']"
    dependencies = f"additional_dependencies: [flake8, 'pallas-lint @ git+{repository.as_uri()}']"
    write(".pre-commit-config.yaml", f"repos:\n- repo: local\n  hooks:\n  - {{{hook}, {dependencies}}}\n")
    write("bad.py", BAD)
    write("good.py", GOOD)
    run = pre_commit("run")
    assert run.returncode == 1
    assert [line[:9] for line in run.stdout.splitlines() if " PAL" in line] == ["bad.py:8:"], run.stdout


@pytest.fixture
def neovim():
    """From the PATH, or else from conda-forge into the cache folder."""
    installed = cache_folder() / "neovim" / "bin" / "nvim"
    if found := shutil.which("nvim") or shutil.which(installed):
        return found
    if not shutil.which("micromamba"):
        pytest.skip("needs nvim 0.11 or later, or micromamba to install it")
    subprocess.run(["micromamba", "create", "-qy", "-p", installed.parents[1], "-c", "conda-forge", "nvim"], check=True)
    return installed


def test_neovim_with_the_snippet_in_the_docs(neovim, tmp_path):
    (snippet,) = re.findall(r"```lua\n(.*?)```", (ROOT / "docs" / "editors.md").read_text("utf-8"), re.DOTALL)
    write("config/nvim/init.lua", snippet)
    write("pyproject.toml", '[tool.pallas-lint]\njax-version = "0.12.1"\n')
    homes = {f"XDG_{name.upper()}_HOME": str(tmp_path / name) for name in ("config", "data", "state", "cache")}
    environment = {**os.environ, **homes, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    script = f"autocmd VimEnter * ++nested luafile {Path(__file__).with_name('neovim.lua')}"
    command = [neovim, "--headless", "-n", "-c", script, write("k.py", MATMUL + CALL)]
    run = subprocess.run(
        command, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=600
    )
    assert run.returncode == 0, run.stdout + run.stderr
    seen = json.loads(run.stdout)
    assert seen["hints"][:2] == [": bf16[256, 512]", ": bf16[512, 128]"]
    assert "- shape: `(ROWS, depth)` = `(256, 512)`" in seen["hover"]
    assert (seen["before"], seen["code"], seen["underlined"]) == (0, "PAL601", ["pltpu.TPUCompilerParams"])
    assert seen["fixed"] == "size = '😀'; params = pltpu.CompilerParams()"


class LanguageServer:
    def __init__(self, process):
        self._writer = JsonRpcStreamWriter(process.stdin)
        self._messages = queue.Queue()
        threading.Thread(target=JsonRpcStreamReader(process.stdout).listen, args=[self._messages.put]).start()

    def notify(self, method, **params):
        self._writer.write({"jsonrpc": "2.0", "method": method, "params": params})

    def request(self, method, **params):
        self._writer.write({"jsonrpc": "2.0", "id": method, "method": method, "params": params})
        return self._wait("id", method)

    def diagnostics(self):
        return self._wait("method", "textDocument/publishDiagnostics")["params"]["diagnostics"]

    def _wait(self, key, value):
        while (message := self._messages.get(timeout=120)).get(key) != value:
            pass
        return message


@pytest.fixture
def server(tmp_path):
    environment = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    command = [sys.executable, "-m", "pylsp"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment) as process:
        try:
            server = LanguageServer(process)
            server.request("initialize", processId=None, rootUri=tmp_path.as_uri(), capabilities={})
            server.notify("initialized")
            plugins = {name: {"enabled": False} for name in ("pycodestyle", "pyflakes", "mccabe")}
            plugins["flake8"] = {"enabled": True, "select": ["PAL", "E9"]}
            server.notify("workspace/didChangeConfiguration", settings={"pylsp": {"plugins": plugins}})
            yield server
        finally:
            process.kill()


def test_an_editor_gets_a_squiggle_on_unsaved_text_and_loses_it_when_mended(server, findings):
    unsaved = BAD.replace(RETURN, f"größe = 1; {RETURN}")
    (finding,) = findings(write("saved.py", unsaved))
    uri = write("k.py", GOOD).resolve().as_uri()
    server.notify(
        "textDocument/didOpen", textDocument={"uri": uri, "languageId": "python", "version": 1, "text": unsaved}
    )
    (diagnostic,) = server.diagnostics()
    start = diagnostic["range"]["start"]
    assert diagnostic["code"] == "PAL101"
    assert diagnostic["message"].endswith("[pallas-lint explain pipeline-body-returns-value]")
    assert (start["line"], start["character"]) == (7, finding["column"] - 1)
    assert unsaved.split("\n")[7][start["character"] :] in (RETURN, "x_ref[...] * 2")

    column = unsaved.split("\n")[7].index("return")
    span = {"start": {"line": 7, "character": column}, "end": {"line": 7, "character": column + len("return")}}
    edit = {"range": span, "text": "o_ref[...] ="}
    server.notify("textDocument/didChange", textDocument={"uri": uri, "version": 2}, contentChanges=[edit])
    assert server.diagnostics() == []
