"""Run work on several items at once, or try it again after a pause."""

import time
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Error = TypeVar("Error", bound=Exception)
Item = TypeVar("Item")
Result = TypeVar("Result")


def map_ahead(
    work: Callable[[Item], Result], items: Iterable[Item], threads: int, ahead: int = 0
) -> Generator[Result, None, None]:
    """The results of `work` on each item, in order, computed on threads.

    Unlike an executor's `map`, it takes only a few items ahead of its reader: one for each thread,
    or `ahead` if that is more. Given `ahead`, it keeps that many going, even while results wait.
    """
    limit = max(threads, ahead)
    pool = ThreadPoolExecutor(threads)
    try:
        pending: deque[Future[Result]] = deque()
        for item in items:
            pending.append(pool.submit(work, item))
            while pending and (len(pending) > limit or (not ahead and pending[0].done())):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def aside(work: Callable[[], Result]) -> Future[Result]:
    """Start `work` on a thread of its own."""
    pool = ThreadPoolExecutor(1)
    future = pool.submit(work)
    pool.shutdown(wait=False)
    return future


def retrying(
    attempt: Callable[[], Result],
    pauses: Iterable[float],
    errors: type[Error],
    only_if: Callable[[Error], bool] = lambda _: True,
) -> Result:
    """The result of `attempt`, which is tried again after each pause while it raises `errors`."""
    for seconds in pauses:
        try:
            return attempt()
        except errors as error:
            if not only_if(error):
                raise
        time.sleep(seconds)
    return attempt()
