"""Run functions in forked processes, which inherit the imported modules and the data.

Threads would not be reproducible: liblinear has one random generator for the whole process.
Spawned workers would each import scikit-learn, which takes about as long as the work they save.
"""

import gc
import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from multiprocessing.connection import Connection

MAX_DEFAULT_WORKERS = 8
CAN_FORK = sys.platform == "linux"  # Windows has no fork, and macOS's libraries do not survive one.


def get_default_worker_count() -> int:
    """Return the number of processes that a command uses unless it is given one."""
    return min(os.process_cpu_count() or 1, MAX_DEFAULT_WORKERS)


@contextmanager
def start_task[Result](
    task: Callable[[], Result], *, in_child: bool
) -> Iterator[Callable[[], Result]]:
    """Yield a function that returns the result of `task`.

    If the child process fails, that function runs `task` in this process, so any exception is
    raised here, and a child that was killed for lack of memory costs only time.

    Args:
        task: Has no side effects, and returns a picklable value.
        in_child: Start `task` now in a child process, where the platform allows it.
    """
    if not (in_child and CAN_FORK):
        yield task
        return
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=_run_child, args=(task, receiver, sender), daemon=True)

    def get_result() -> Result:
        try:
            result: Result = receiver.recv()
        except EOFError, OSError:
            return task()
        return result

    with receiver, ExitStack() as cleanup:
        with sender:
            try:
                child.start()
            except OSError:  # No process or memory is available. `get_result` then sees EOF.
                pass
            else:
                cleanup.callback(child.join)
                cleanup.callback(child.kill)
        yield get_result


def map_parallel[Item, Result](
    function: Callable[[Item], Result],
    items: Sequence[Item],
    worker_count: int,
    report_item: Callable[[Item], None] | None = None,
) -> list[Result]:
    """Return `function` of each of `items`.

    Args:
        function: Has no side effects, and returns a picklable value.
        items: Its arguments.
        worker_count: The most processes to use, including this one.
        report_item: Called before each item of this process's share, to show progress.
    """
    worker_count = max(min(worker_count, len(items)), 1)

    def map_share(worker: int) -> list[Result]:
        results = []
        for item in items[worker::worker_count]:
            if report_item and worker == 0:
                report_item(item)
            results.append(function(item))
        return results

    with ExitStack() as stack:
        getters = [
            stack.enter_context(start_task(partial(map_share, worker), in_child=worker > 0))
            for worker in range(worker_count)
        ]
        shares = [get_result() for get_result in getters]
    return [shares[index % worker_count][index // worker_count] for index in range(len(items))]


def _run_child(task: Callable[[], object], receiver: Connection, sender: Connection) -> None:
    gc.freeze()  # A collection would copy every inherited page that holds an object.
    receiver.close()  # So that `send` fails, and this process ends, if the parent is killed.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # The parent reports errors. Its progress thread may also have held these streams' locks.
    sys.stdout = sys.stderr = None
    sender.send(task())
