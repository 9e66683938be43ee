"""Running, watching and marking other people's code. Each folder's `__init__.py` gives its job."""
