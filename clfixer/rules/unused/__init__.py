"""Rules for code that does nothing, or that draws warnings into a build log."""
