"""Levels, and the Worlds they compile to."""
