"""Find mistakes in JAX Pallas kernels from the source alone."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pallas_lint.engine import check_source
    from pallas_lint.findings import Finding
    from pallas_lint.settings import Settings, SettingsError

__all__ = ["Finding", "Settings", "SettingsError", "check_source"]

_HOMES = {"Finding": "findings", "Settings": "settings", "SettingsError": "settings", "check_source": "engine"}


def __getattr__(name: str) -> object:
    """Import on first use: flake8 loads this package on every run, Pallas or not."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    import importlib

    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
