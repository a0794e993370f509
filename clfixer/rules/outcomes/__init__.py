"""Rules that say what could not be parsed, analysed, compiled or replayed."""
