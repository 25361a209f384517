"""An abstract interpreter that traces Pallas programs as JAX would, without JAX."""
