"""lammps.py [NAME=LIBRARY...]: pdiag's gain against `balance`, and each tool's cost in the loop."""

import json
import math
import os
import random
import re
import sys
import tempfile
from pathlib import Path
from statistics import mean, median, stdev

from tools import PDIAG, ROOT, launch, tools

PAIRS = int(os.environ.get("PAIRS", "30"))


def loop_seconds(settings, input_name, folder=None, **variables):
    words = [word for name, value in variables.items() for word in ("-var", name, str(value))]
    command = ["lmp", "-log", "none", "-in", ROOT / "test/programs" / input_name, *words]
    return float(
        re.search(r"Loop time of (\S+)", launch(settings, 2, *command, folder=folder)[0])[1]
    )


def gain():
    predicted, real = [], []
    for _ in range(5):
        with tempfile.TemporaryDirectory() as folder:
            loop_seconds({**PDIAG, "PDIAG_OUTPUT": "p.json"}, "in.lopsided", folder)
            predicted.append(
                json.loads(Path(folder, "p.json").read_text())["findings"][0]["gain_s"]
            )
        real.append(loop_seconds({}, "in.lopsided") - loop_seconds({}, "in.lopsided", balanced=1))
    error = median(predicted) / median(real) - 1
    print(
        f"LAMMPS, lopsided: predicted {median(predicted):.2f} s,",
        f"`balance` saves {median(real):.2f} s ({error:+.0%}; bar: 25%)",
    )


def loop_cost(label, **variables):
    """Each round runs every tool once, in a random order, and pairs it with the run without one."""
    settings = tools(sys.argv[1:])
    rounds = [
        {
            name: loop_seconds(settings[name], "in.liquid", **variables)
            for name in random.sample(list(settings), len(settings))
        }
        for _ in range(PAIRS)
    ]
    print(f"LAMMPS loop, {label}: time with a tool over time without, and its 95% interval")
    for name in list(settings)[1:]:
        logs = [math.log(times[name] / times["none"]) for times in rounds]
        margin = 2.05 * stdev(logs) / math.sqrt(PAIRS)
        low, middle, high = (math.exp(mean(logs) + shift) for shift in (-margin, 0, margin))
        print(f"  {name:6} {middle:.3f} [{low:.3f}, {high:.3f}]", flush=True)


gain()
loop_cost("the melt example's system")
loop_cost("about 100,000 calls a second on each rank", cells=4, steps=3000)
