"""What passes use to express wide, small and byte-addressed data in 32-bit words."""
