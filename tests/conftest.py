import pytest


def pytest_addoption(parser):
    parser.addoption(
        "--changed",
        action="store_true",
        help="proofs: run in JAX only the fixtures that changed since they last did what their header says",
    )


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """A proof that was skipped proves nothing, so it fails."""
    report = yield
    if report.skipped and item.get_closest_marker("proof"):
        report.outcome = "failed"
        report.longrepr = f"a proof may not be skipped: {report.longrepr}"
        vars(report).pop("wasxfail", None)
    return report
