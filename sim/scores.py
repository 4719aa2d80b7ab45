"""What an evaluation gives."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Scores:
    """Means over trials, a row for each controller."""

    fitness: NDArray[np.float64]
    std: NDArray[np.float64]  # of the fitness from one trial to the next
    by_start: NDArray[np.float64]  # the fitness from each start
    reports: dict[str, NDArray[np.float64]]  # each of the task's reports, from each start
    steps: int  # robot steps simulated in all

    @property
    def descriptors(self) -> NDArray[np.float64]:
        """All the reports side by side, averaged over the starts."""
        columns = [each.mean(axis=1) for each in self.reports.values()]
        return np.column_stack(columns) if columns else np.empty((len(self.fitness), 0))
