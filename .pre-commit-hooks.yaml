- id: pallas-lint
  name: pallas-lint
  description: Find mistakes in JAX Pallas kernels.
  entry: pallas-lint check
  language: python
  types_or: [python, jupyter]
  require_serial: true
  minimum_pre_commit_version: "2.9.2"

- id: pallas-lint-fix
  name: pallas-lint --fix
  description: Apply the safe fixes to JAX Pallas kernels, and report what is left.
  entry: pallas-lint check --fix
  language: python
  types_or: [python, jupyter]
  require_serial: true
  minimum_pre_commit_version: "2.9.2"
