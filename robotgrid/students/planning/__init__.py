"""Marking value iteration, policy iteration and policy evaluation, by giving them tiny worlds.

`marking/examine_planning.py` uses these files in this order:

| File | Job |
|---|---|
| `top_level_runner.py` | Runs the program, to get its functions and see its own worlds |
| `own_world_features.py` | Says what those worlds have in them, such as chance or costs |
| `planner_candidates.py`, `name_hints.py` | Pick the functions and classes that may be planners |
| `tiny_worlds.py`, `world_forms.py` | Put a tiny world in each form that a planner may expect |
| `planner_calls.py`, `answer_reading.py` | Call a planner, and find its values and its policy |
| `timed_questions.py`, `endless_loops.py` | Find a form that it understands, in a time limit |
| `probes.py`, `probe_checks.py` | Give it each world, and name the bug behind a wrong answer |
| `wrong_line.py` | Finds the line that works out a wrong value |
| `outcome_tables.py` | Works out the right answers |
"""
