"""The parts of the passes `gotos` and `loop_exits`."""
