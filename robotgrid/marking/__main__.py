"""What each marking process runs: `python -m robotgrid.marking AGENT METHOD RESULT_FILE`."""

import json
import os
import sys
from pathlib import Path

from robotgrid.errors import InputError
from robotgrid.learning.blame import AgentError
from robotgrid.learning.loading import as_agent, load_agent
from robotgrid.marking.exam import examine
from robotgrid.marking.subject import Fault

if __name__ == "__main__":
    name, method, result = sys.argv[1:]
    del sys.argv[1:]  # the student's file may parse them
    try:
        outcome = examine(as_agent(load_agent(name)), method)
    except InputError as error:
        code = "crashed" if isinstance(error, AgentError) else "cannot-connect"
        outcome = [Fault(code, str(error))], ""
    Path(result).write_text(json.dumps(outcome), "utf-8")
    os._exit(0)  # without waiting for any thread that the agent started
