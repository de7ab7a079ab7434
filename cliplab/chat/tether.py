"""Run a module for only as long as another process lives: `python tether.py PID MODULE ARGS...`.

A notebook kernel that is killed runs no clean-up, so the server has to notice by itself.
"""

import os
import runpy
import sys
import threading
import time
from contextlib import suppress

import psutil


def terminate_children(process: psutil.Process) -> None:
    for child in process.children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            child.terminate()


def exit_after(owner_pid: int) -> None:
    with suppress(psutil.NoSuchProcess):
        owner = psutil.Process(owner_pid)
        while owner.is_running() and owner.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.25)
    terminate_children(psutil.Process())
    os._exit(0)


if __name__ == "__main__":
    _, owner_pid, *sys.argv = sys.argv
    threading.Thread(target=exit_after, args=(int(owner_pid),), daemon=True).start()
    runpy.run_module(sys.argv[0], run_name="__main__")
