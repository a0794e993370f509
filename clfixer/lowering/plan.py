"""What a caller of `lower` can ask for, beyond what the target needs."""

from typing import NamedTuple


class Plan(NamedTuple):
    """Each of these costs run time or rests on an assumption, and so is off unless asked for."""

    loop_nests: bool = False
    """Put a test before every loop, even if no nest is deep."""
    private_arrays: bool = False
    """Turn every private array with a variable index into words."""
    opaque_masks: bool = False
    """Hide the program's own masks, shifts and choices from the optimiser."""
    small_indices: bool = False
    """Compare 64-bit indices in 32 bits, which assumes `SMALL_INDICES`."""
