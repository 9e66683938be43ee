"""robotgrid: watch a robot learn by Q-learning."""
