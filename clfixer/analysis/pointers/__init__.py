"""Analyses of where pointers come from and go to, all built on the graph in `points_to`."""
