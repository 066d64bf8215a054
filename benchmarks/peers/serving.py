"""How a peer is driven: it prepares once, and then does its work each time that a line arrives."""

import json
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

Job = dict[str, Any]


def serve(prepare: Callable[[Job], Callable[[], Any]]) -> None:
    """The work gives the numbers to check, or those with its own count of the seconds."""
    report, sys.stdout = sys.stdout, sys.stderr
    with np.load(sys.argv[1]) as archive:
        job = {name: value.item() if not value.ndim else value for name, value in archive.items()}
    began = time.perf_counter()
    work = prepare(job)
    while True:
        numbers = work()
        numbers, own = numbers if isinstance(numbers, tuple) else (np.asarray(numbers), None)
        seconds = time.perf_counter() - began
        print(json.dumps({"wall": seconds, "seconds": own or seconds, "numbers": numbers.tolist()}), file=report)
        report.flush()
        if not sys.stdin.readline():
            return
        began = time.perf_counter()
