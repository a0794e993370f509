"""The step of `fix` that follows the local edits: the compile test, and lowering."""
