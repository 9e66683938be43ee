"""Marking a student's agent by its behaviour: chosen steps go in, and its table is read."""
