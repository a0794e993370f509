"""Facts that can be read off the tree, with no data flow."""
