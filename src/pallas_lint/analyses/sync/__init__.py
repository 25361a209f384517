"""Races, hangs and unset memory, found by running a kernel's synchronisation. docs/races.md describes the method.

kernel IR -> lowering.py, slices.py -> a Program -> explorer.py, with a machine -> verdicts.py -> hazards.py
"""
