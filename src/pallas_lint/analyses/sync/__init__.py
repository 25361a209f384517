"""Races, hangs and unset memory, found by running a kernel's synchronisation. docs/races.md describes the method.

kernel IR -> tpu.py or gpu.py, with lowering.py -> a Program -> executor.py, with a machine -> verdicts.py -> hazards.py
"""
