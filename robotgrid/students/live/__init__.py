"""Running someone's program a few steps at a time, for the app to show.

The program runs in a process of its own, and waits inside its world's `step` until the app requests
more steps. Read `messages.py` for what the two say to each other, and then `stepper.py`.
"""
