"""Time short answers of the keyless model beside release 1.0's, each in a process of its own.

    python benchmarks/chat.py CHECKOUT_OF_RELEASE_1.0

The first answer includes the imports and loading the model, but no download. Later answers are
about new images; a follow-up is about the same one. Processor time includes child processes.
Release 1.0 needs `pip install "transformers[serving]"`.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from cliplab import chat
from cliplab.chat.local.checkpoint import REPOSITORY, download_model

LATER = 9
ASK = """
import json, sys, time, psutil

def clocks():
    me = psutil.Process()
    family = [me, *me.children(recursive=True)]
    return time.perf_counter(), sum(sum(each.cpu_times()[:2]) for each in family)

marks = [clocks()]
import cliplab
{setup}
for image in sys.argv[1:]:
    cliplab.ask(image, "What is the temperature? Give only the value.", max_tokens=16)
    marks.append(clocks())
print(json.dumps(marks))
"""
FLOAT32 = """
import torch
from cliplab.chat.local import engine
engine.fastest_dtype = lambda device: torch.float32
"""
DOWNLOAD_1_0 = "from cliplab.chat import local; local.download_model()"


def run(checkout: Path, code: str, *arguments: Path) -> str:
    environment = os.environ | {
        "PYTHONPATH": str(checkout),
        "CLIPLAB_CHAT": "local",
        "CLIPLAB_QUIET": "1",
    }
    command = [sys.executable, "-P", "-c", code, *arguments]
    return subprocess.check_output(command, env=environment, text=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("released", type=Path)
    released, here = parser.parse_args().released.resolve(), Path(__file__).resolve().parents[1]
    run(released, DOWNLOAD_1_0)
    download_model(REPOSITORY)

    print("Seconds on the clock (of processor time)\n")
    print("| Model | First | Later | Follow-up | Speed, first | Speed, later |")
    print("|---|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        images = [Path(folder, f"{number}.png") for number in range(1 + LATER)]
        for number, image in enumerate(images):
            chat.draw_scheme(chat.Reaction(temperature_c=60 + 5 * number)).save(image)
        baseline = None
        for name, checkout, setup in [
            ("Release 1.0: 256M, float32", released, ""),
            ("500M, as chosen for this processor", here, ""),
            ("500M, float32", here, FLOAT32),
        ]:
            marks = json.loads(run(checkout, ASK.format(setup=setup), *images, images[-1]))
            first, *later, follow_up = np.diff(marks, axis=0)
            times = np.array([first, np.median(later, axis=0), follow_up])
            baseline = times if baseline is None else baseline
            cells = [f"{wall:.1f} ({processor:.1f})" for wall, processor in times]
            cells += [
                f"{wall:.1f}× ({processor:.1f}×)" for wall, processor in (baseline / times)[:2]
            ]
            print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
