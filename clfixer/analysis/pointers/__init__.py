"""Where pointers come from, where they go, and how they are aligned."""
