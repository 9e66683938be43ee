"""Running a student's agent class as it was written, whatever its shape and its names.

To run a class, we must know its *wiring*: which method chooses, which learns, what each of their
parameters means, and where the Q-table is. Read the files in this order:

| File | Job |
|---|---|
| `loading.py` | Loads the class that `--agent` names |
| `agent_run.py` | Trains it with our driver |
| `adapter.py` | Makes an agent, and describes how it was connected |
| `wiring.py`, `table_reading.py` | Call an agent by its wiring, and read its table |
| `wiring_search.py`, `method_trials.py` | Find the wiring, by experiments on throw-away agents |
| `constructor_calls.py`, `method_calls.py` | List the ways to call its constructor and methods |
| `bytecode.py` | Says which names each method uses |
| `random_state.py` | Gives an agent the global random generators to itself |
"""
