"""Guesses at what clspv's optimiser will do. They decide what is reported; no fix rests on them."""
