"""Times one EM step of scikit-learn's GaussianMixture with full covariances, and prints one JSON line.

    python3 panel_sklearn.py COMPONENT_COUNT CHANNEL_COUNT EVENT_COUNT
"""

import json
import sys
import time

import numpy as np
import sklearn
from sklearn.mixture import GaussianMixture


def measure_step_seconds(component_count: int, channel_count: int, event_count: int) -> float:
    """Returns the minimum CPU time of two steps. fit() would also time an initialization and a final E-step."""
    rng = np.random.default_rng(1)
    means = rng.normal(size=(component_count, channel_count))
    events = rng.normal(size=(event_count, channel_count)) + means[np.arange(event_count) % component_count]
    mixture = GaussianMixture(component_count, means_init=means, init_params="random", tol=1e9, random_state=1)
    mixture.fit(events[: 100 * component_count])
    times = []
    for _ in range(2):
        start = time.process_time()
        _, log_responsibilities = mixture._e_step(events)
        mixture._m_step(events, log_responsibilities)
        times.append(time.process_time() - start)
    return min(times)


if __name__ == "__main__":
    seconds = measure_step_seconds(*map(int, sys.argv[1:]))
    print(json.dumps({"cpu_seconds": seconds, "version": sklearn.__version__}))
