"""One pass a file. `clfixer.lowering.plan` puts them in order."""
