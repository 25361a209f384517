"""Find mistakes in JAX Pallas kernels from the source alone."""

from pallas_lint.engine import check_source
from pallas_lint.findings import Finding
from pallas_lint.settings import Settings, SettingsError

__all__ = ["Finding", "Settings", "SettingsError", "check_source"]
