"""The answer key, and what it tells about a run. The learner never sees it."""
