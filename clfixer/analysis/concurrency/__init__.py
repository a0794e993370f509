"""How work-items differ, where they wait for each other, and what they pass through memory."""
