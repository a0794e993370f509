- id: clfixer-check
  name: clfixer check
  description: Report faults in OpenCL kernels.
  entry: clfixer check
  language: python
  files: (?i)\.(cl|clc|ocl|opencl)$
  # clfixer uses all cores itself, and shows a finding in a shared header once.
  require_serial: true

- id: clfixer-fix
  name: clfixer fix
  description: Fix faults in OpenCL kernels and report what is left.
  entry: clfixer fix
  language: python
  files: (?i)\.(cl|clc|ocl|opencl)$
  require_serial: true
