"""The command as a process: signals, and standard streams that cannot be used."""

import contextlib
import os
import signal
import subprocess
import sys

import pytest
from samples import BAD, NEW_JAX, NEW_NAME, OLD_NAME, write

pytestmark = [
    pytest.mark.integration,
    pytest.mark.skipif(sys.platform != "linux", reason="uses POSIX signals and /dev/full"),
]

COMMAND = [sys.executable, "-m", "pallas_lint"]
PATIENCE = 120  # Seconds after which a process counts as one that never ends.

# Each worker says that it has begun, and then stays busy.
BUSY_WORKERS = """\
import os, sys
from pallas_lint.frontends import cli
from pallas_lint.frontends.cli import check, task, workers

class Endless(task.Task):
    def run(self):
        result = super().run()
        os.write(1, b"begun\\n")
        while result.fixed:
            pass

if __name__ == "__main__":
    check.Task, workers.CHARACTERS_PER_PROCESS = Endless, 1
    sys.exit(cli.main())
"""

SIGNAL_WHILE_SAVING = """\
import os, signal, sys
from pallas_lint.frontends import cli

os.fsync = lambda handle: os.kill(os.getpid(), signal.SIGTERM)
sys.exit(cli.main())
"""


@pytest.mark.parametrize("name", ["SIGTERM", "SIGKILL"])
def test_workers_end_with_the_command_and_write_nothing(name):
    files = [write(f"code/{letter}.py", OLD_NAME) for letter in "abcd"]
    command = [sys.executable, write("run.py", BUSY_WORKERS), "check", "code", "--fix", "-j2", NEW_JAX]
    with subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True) as process:
        try:
            assert [process.stdout.readline() for _ in range(2)] == [b"begun\n"] * 2
            process.send_signal(signal.Signals[name])
            process.communicate(timeout=PATIENCE)  # The pipe stays open while a worker lives.
        except BaseException:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            raise
    assert process.returncode == -signal.Signals[name]
    assert [file.read_text() for file in files] == [OLD_NAME] * 4


def test_a_signal_waits_for_the_file_that_is_being_saved():
    first, second = write("a.py", OLD_NAME), write("b.py", OLD_NAME)
    done = subprocess.run([sys.executable, "-c", SIGNAL_WHILE_SAVING, "check", "--fix", "--no-cache", NEW_JAX])
    assert done.returncode == -signal.SIGTERM
    assert (first.read_text(), second.read_text()) == (NEW_NAME, OLD_NAME)
    assert sorted(os.listdir()) == ["a.py", "b.py"]


def shell(words):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
    return subprocess.run(
        ["sh", "-c", f'"$@" {words}', "sh", *COMMAND], capture_output=True, text=True, env=environment
    )


@pytest.mark.parametrize(
    "words",
    [
        "check",
        "check --output-format=sarif",
        f"check --diff {NEW_JAX}",
        f"check --fix {NEW_JAX} - < k.py",
        "inspect k.py",
        "explain PAL101",
        "rules",
        "--help",
    ],
)
def test_a_full_output_gets_one_line(words):
    write("k.py", OLD_NAME)
    done = shell(f"{words} > /dev/full")
    assert done.returncode == 2
    assert done.stderr == "pallas-lint: error: cannot write the output: No space left on device\n"


def test_a_closed_output_gets_one_line_and_nothing_is_fixed():
    path = write("k.py", OLD_NAME)
    done = shell(f"check --fix {NEW_JAX} >&-")
    assert done.returncode == 2
    assert done.stderr == "pallas-lint: error: cannot write the output: standard output is closed\n"
    assert path.read_text() == OLD_NAME


@pytest.mark.parametrize("words", ["check -", "explain -"])
def test_a_closed_input_gets_one_line(words):
    done = shell(f"{words} <&-")
    assert (done.returncode, done.stderr) == (2, "pallas-lint: error: cannot read standard input: it is closed\n")


@pytest.mark.parametrize(("redirection", "status"), [("2>&-", 1), ("2> /dev/full", 2)])
def test_the_findings_are_printed_without_standard_error(redirection, status):
    write("k.py", BAD)
    done = shell(f"check --output-format=concise {redirection}")
    (line,) = done.stdout.splitlines()
    assert (done.returncode, line.split()[1]) == (status, "PAL101")


def test_a_reader_that_has_left_gets_no_message():
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe:
        done = subprocess.run([*COMMAND, "rules"], stdout=pipe, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (2, b"")
