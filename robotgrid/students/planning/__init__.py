"""Marking value iteration, policy iteration and policy evaluation, by giving them tiny worlds.

`marking/examine_planning.py` uses these files in this order:

| File | Job |
|---|---|
| `top_level.py` | Runs the program, to get its functions and see its own worlds |
| `world_kind.py` | Says what those worlds have in them, such as chance or costs |
| `finding_planners.py`, `names.py` | Pick the functions and classes that may be planners |
| `tiny_worlds.py`, `world_forms.py` | Put a tiny world in each form that a planner may expect |
| `planners.py`, `answers.py` | Call a planner, and find the values and the policy that it gives |
| `asking.py`, `endless_loops.py` | Find the form that it understands, within a time limit |
| `probes.py`, `checking.py` | Give it each world, and name the bug behind a wrong answer |
| `wrong_line.py` | Finds the line that works out a wrong value |
| `outcome_tables.py` | Works out the right answers |
"""
