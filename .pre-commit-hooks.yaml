- id: clfixer-check
  name: clfixer check
  description: Report faults in OpenCL, HIP and CUDA kernels.
  entry: clfixer check --force-exclude --with-dependents
  language: python
  # Kernels, host source that may hold some, and what kernels depend on.
  files: &files |
    (?xi)
    \.(cl|clc|ocl|opencl|hip|cu|py|cpp|cc|cxx|c\+\+|cuh|clh|h|hh|hpp|hxx|inc|inl|options)$
    | (^|/)(clfixer|pyproject)\.toml$
  # clfixer uses all cores itself, and shows a finding in a shared header once.
  require_serial: true

- id: clfixer-fix
  name: clfixer fix
  description: Fix faults in OpenCL, HIP and CUDA kernels and report what is left.
  entry: clfixer fix --force-exclude --with-dependents
  language: python
  files: *files
  require_serial: true
