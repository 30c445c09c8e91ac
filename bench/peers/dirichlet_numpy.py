"""Times numpy's Dirichlet draws, and prints one JSON line.

    python3 dirichlet_numpy.py ALPHA,ALPHA,... DRAWS
"""

import json
import sys
import time

import numpy as np


def measure_seconds_per_draw(alpha: list[float], draws: int) -> float:
    """Returns the minimum CPU time of five runs, each of one call."""
    rng = np.random.default_rng(1)
    times = []
    for _ in range(5):
        start = time.process_time()
        rng.dirichlet(alpha, draws)
        times.append(time.process_time() - start)
    return min(times) / draws


if __name__ == "__main__":
    seconds = measure_seconds_per_draw([float(a) for a in sys.argv[1].split(",")], int(sys.argv[2]))
    print(json.dumps({"cpu_seconds": seconds, "version": np.__version__}))
