import pytest

from pallas_lint.project import disk
from tools.proofs import compiled


@pytest.fixture(autouse=True, scope="session")
def _no_installed_jax():
    """No result may depend on the environment in which the tests run."""
    with pytest.MonkeyPatch.context() as patch:
        for name in ("VIRTUAL_ENV", "CONDA_PREFIX", "CONDA_DEFAULT_ENV", "UV_PROJECT_ENVIRONMENT"):
            patch.delenv(name, raising=False)
        patch.setattr(disk, "import_path", list)
        yield


def pytest_addoption(parser):
    parser.addoption("--update", action="store_true", help="store the messages of the fixtures' findings anew")
    parser.addoption(
        "--changed",
        action="store_true",
        help="proofs: run in JAX only the fixtures that changed since they last did what their header says",
    )


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers(config):
    """The proofs keep a JAX process busy on each core by themselves."""
    return 0 if config.option.markexpr == "proof" else None


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """A proof that was skipped proves nothing, so it fails."""
    report = yield
    if report.skipped and item.get_closest_marker("proof"):
        report.outcome = "failed"
        report.longrepr = f"a proof may not be skipped: {report.longrepr}"
        vars(report).pop("wasxfail", None)
    return report


def pytest_sessionfinish(session):
    if hasattr(session.config, "workeroutput"):
        session.config.workeroutput["not_compiled"] = sorted(compiled.not_compiled)


@pytest.hookimpl(optionalhook=True)
def pytest_testnodedown(node):
    compiled.not_compiled.update(getattr(node, "workeroutput", {}).get("not_compiled", ()))


def pytest_terminal_summary(terminalreporter):
    if compiled.not_compiled:
        terminalreporter.write_line(compiled.summary(), yellow=True)
