"""The learning loop, and the trainer that owns a run."""
