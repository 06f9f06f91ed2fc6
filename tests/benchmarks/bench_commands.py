"""Each command as a new process on a tiny input, which leaves its start-up."""

import subprocess
import sys
import tempfile
from pathlib import Path

from .common import cpu_time

timer = cpu_time

TABLE = "search.csv --params x --metric loss --repeat fold --minimize"
COMMANDS = {
    "help": "--help",
    "list": "list",
    "analyze": f"analyze {TABLE}",
    "import": f"import {TABLE} --out search.h5",
    "collect": "collect mine:loss --grid grid.toml --out mine.h5 --jobs 1",
    "validate": "validate mine:never --null convex --family flat --noise gaussian --shape 5 --trials 1",
    "compare": "compare function/branin --optimizers random,local --budget 5 --seeds 2 --jobs 1",
    "meta": "meta function/sin_* --optimizers evolution --budget 3 --runs 3 --seeds 2 --jobs 1",
    "reproduce": "reproduce fcnet/protein_structure --tables 9",
}
FILES = {
    "search.csv": "x,fold,loss\n" + "".join(f"{i // 2},{i % 2},{(i - 4.2) ** 2}\n" for i in range(10)),
    "mine.py": "def loss(x):\n    return x\n\n\ndef never(landscape):\n    return False\n",
    "grid.toml": "[parameters]\nx = [1, 2, 3]\n",
}


class StartUp:
    params = (list(COMMANDS),)
    param_names = ("command",)

    def time_command(self, command):
        with tempfile.TemporaryDirectory() as folder:
            for name, text in FILES.items():
                Path(folder, name).write_text(text)
            arguments = [sys.executable, "-m", "hposcape.cli", *COMMANDS[command].split()]
            done = subprocess.run(arguments, cwd=folder, capture_output=True, text=True)
        if done.returncode != (command == "validate"):  # a test that never rejects fails for want of power
            raise RuntimeError(done.stderr)
