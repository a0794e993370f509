- id: clfixer-check
  name: clfixer check
  description: Report faults in OpenCL, HIP and CUDA kernels.
  entry: clfixer check --force-exclude
  language: python
  files: (?i)\.(cl|clc|ocl|opencl|hip|cu|cuh|py|cpp|cc|cxx)$
  # clfixer uses all cores itself, and shows a finding in a shared header once.
  require_serial: true

- id: clfixer-fix
  name: clfixer fix
  description: Fix faults in OpenCL, HIP and CUDA kernels and report what is left.
  entry: clfixer fix --force-exclude
  language: python
  files: (?i)\.(cl|clc|ocl|opencl|hip|cu|cuh|py|cpp|cc|cxx)$
  require_serial: true
