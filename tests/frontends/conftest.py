import io
import json
import sys
from typing import NamedTuple

import pytest
from flake8.main import cli as flake8_cli
from flake8.utils import stdin_get_value

from pallas_lint.frontends import cli


class Outcome(NamedTuple):
    status: int
    data: bytes
    err: str

    @property
    def out(self):
        return self.data.decode()

    @property
    def lines(self):
        return self.out.splitlines()

    @property
    def codes(self):
        return [line.split(": ")[1].split()[0] for line in self.lines]

    @property
    def errors(self):
        prefix = "pallas-lint: error: "
        return [line.removeprefix(prefix) for line in self.err.splitlines() if line.startswith(prefix)]


@pytest.fixture(autouse=True)
def _empty_project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("NO_COLOR", "FORCE_COLOR"):
        monkeypatch.delenv(name, raising=False)


def _runner(main, monkeypatch, capsysbinary):
    def run(*arguments, stdin=b""):
        monkeypatch.setattr(sys, "argv", ["program", *map(str, arguments)])
        monkeypatch.setattr(
            sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode() if isinstance(stdin, str) else stdin))
        )
        stdin_get_value.cache_clear()
        try:
            status = main(sys.argv[1:])
        except SystemExit as stop:
            status = stop.code
        out, err = capsysbinary.readouterr()
        return Outcome(status, out, err.decode())

    return run


@pytest.fixture
def command(monkeypatch, capsysbinary):
    """Runs `pallas-lint` in this process."""
    return _runner(cli.main, monkeypatch, capsysbinary)


@pytest.fixture
def check(command):
    return lambda *arguments, **keywords: command("check", "--output-format=concise", *arguments, **keywords)


@pytest.fixture
def findings(command):
    """The findings of the JSON format."""
    return lambda *arguments: json.loads(command("check", "--output-format=json", *arguments).out)["findings"]


@pytest.fixture
def flake8(monkeypatch, capsysbinary):
    """Runs flake8 in this process, and shows only the plugin's findings."""
    run = _runner(flake8_cli.main, monkeypatch, capsysbinary)
    return lambda *arguments, **keywords: run("--select=PAL", "-j1", *arguments, **keywords)
