"""Seeded whole OpenCL programs whose results are defined and the same on every device.

`kernels.py` writes a program and its launch, and `trials.py` runs it under the hook against PoCL. The grammar
is in `expressions.py`, `values.py`, `statements.py`, `control_flow.py`, `functions.py`, `work_groups.py`,
`idioms.py` and `tricks.py`.

What keeps a program defined:

- Expressions have no side effects, and every object is initialised where it is declared.
- Signed arithmetic is done on unsigned or on small operands, and no divisor is 0 or -1.
- A stored float is a multiple of 1/4 within `FLOAT_LIMIT`, so that sums and products are exact.
- A pointer's type says how many elements it reaches, and it never outlives its object.
- Only memory without padding, floats or pointers is punned, at its alignment. As in real kernels, puns
  disregard C's rule on effective types.
- A work-item writes its own slice of shared memory, and reads another's only between two barriers.
- Loops count, and a backward `goto` uses up fuel.
"""
