"""The tools of the run screen. Each owns its keys, and any panel that it needs."""
