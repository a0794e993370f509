"""The abstract interpreter that the analyses of values, of concurrency and of clspv are built on."""
