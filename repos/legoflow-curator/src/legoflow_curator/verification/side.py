"""One side of the probe: the tree with the fix or without it, in a container that is kept between runs."""

from concurrent.futures import Future, ThreadPoolExecutor

from legoflow_curator.grader.report import Report
from legoflow_curator.sandbox.container import Container
from legoflow_curator.verification.bench import Bench, apply_patch


class Side:
    """It works in a thread of its own, so that both sides run at once."""

    def __init__(self, bench: Bench, patch: bytes | None) -> None:
        self.bench = bench
        self._patch = patch
        self._thread = ThreadPoolExecutor(1)
        self._container: Future[Container] | None = None

    def start(self, repeats: int) -> Future[list[Report]]:
        """Run the tests that are in the bench's task, on the tree as the last run left it."""
        if not repeats:
            return self._thread.submit(list)
        fresh = self._container is None
        self._container = self._container or self._thread.submit(self.bench.container)
        return self._thread.submit(self._run, self._container, repeats, fresh=fresh)

    def reset(self) -> None:
        """End whatever is running. The next run gets a new container."""
        container, self._container = self._container, None
        if container and not container.exception():
            container.result().close()

    def close(self) -> None:
        try:
            self.reset()
        finally:
            self._thread.shutdown()

    def _run(self, started: Future[Container], repeats: int, *, fresh: bool) -> list[Report]:
        container = started.result()
        if fresh and self._patch:
            apply_patch(container, self._patch)
        return self.bench.run_grader(container, "--probe" if fresh else "--again", str(repeats), repeats=repeats)
