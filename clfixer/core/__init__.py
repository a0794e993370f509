"""Plain data and small tools that every layer uses: source text, options, findings and errors."""
