"""Runs one function on several threads at once.

A generation may take only a millisecond, beside which an executor's futures are slow.
"""

import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from queue import SimpleQueue
from threading import Thread
from typing import Any

type Inbox = SimpleQueue[Any]

# By process, since a forked one inherits the inboxes but not their threads.
_idle: defaultdict[int, list[Inbox]] = defaultdict(list)


def in_threads(function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
    """Do the first item here and each other in a thread. The results come in any order."""
    done: SimpleQueue[Any] = SimpleQueue()
    for item in items[1:]:
        _idle_inbox().put((function, item, done))
    try:
        own = function(items[0])
    finally:
        others = [done.get() for _ in items[1:]]
    for each in others:
        if isinstance(each, BaseException):
            raise each
    return [own, *others]


def _idle_inbox() -> Inbox:
    try:
        return _idle[os.getpid()].pop()
    except IndexError:
        inbox: Inbox = SimpleQueue()
        Thread(target=_serve, args=(inbox,), daemon=True).start()
        return inbox


def _serve(inbox: Inbox) -> None:
    while True:  # a job's arrays go with the call, and are not held until the next
        _answer(inbox, *inbox.get())


def _answer(inbox: Inbox, function: Any, item: Any, done: SimpleQueue[Any]) -> None:
    try:
        result = function(item)
    except BaseException as error:
        result = error
    _idle[os.getpid()].append(inbox)
    done.put(result)
