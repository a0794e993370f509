"""What `loop_shapes` needs to know about a loop."""
