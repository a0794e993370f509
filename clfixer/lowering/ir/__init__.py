"""The tree that passes rewrite: its nodes and types, lifting into it, and printing from it."""
