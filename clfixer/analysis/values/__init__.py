"""What values integers and floats can take. Safe fixes rest on these."""
