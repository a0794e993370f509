"""Builds the IR from the front end's tree, which is tied to libclang and the text and cannot be rewritten."""
