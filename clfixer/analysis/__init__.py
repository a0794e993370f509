"""Facts that several rules share, computed on demand."""
