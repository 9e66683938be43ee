"""Where a table breaks, and a small network takes over."""
