"""The only code that knows libclang. It gives a typed tree with byte ranges, and clang's diagnostics."""
