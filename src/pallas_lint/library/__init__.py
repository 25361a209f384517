"""What JAX's and Pallas's functions do. Importing this registers them with the tracer."""

import importlib
import pkgutil

for _module in pkgutil.walk_packages(__path__, f"{__name__}."):
    importlib.import_module(_module.name)
