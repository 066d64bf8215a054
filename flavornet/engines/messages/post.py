"""Inboxes, and the post that carries messages between nodes in time order."""

import math
from collections.abc import Callable
from heapq import heappop, heappush
from typing import Any

import simpy

from flavornet.dribble.records import Message
from flavornet.dribble.writing import Dribble
from flavornet.network.time import TICKS

# The order within an instant, as SimPy priorities. All come after a user's own events, which have 0 or 1.
CHANGES = 2  # of parameters, by a lesion or by a user
DELIVERIES = 3
OVERHEARD = 4
FIRINGS = 5  # plus the node's rank by depth and name
TARGETS = 1 << 60
RESPONSES = TARGETS - 2
ERRORS = 1 << 62  # minus the id of the firing concerned, so that the latest goes first
BASELINES = ERRORS + 1
HOMES = ERRORS + 2
ANNOUNCEMENTS = ERRORS + 3

Mail = list[Message]
Handler = Callable[[Mail], None]
Action = Callable[..., None]


class Signal(simpy.Event):
    """An event that is sure to succeed, and can be scheduled with a priority."""

    __slots__ = ("_ok", "_value", "callbacks", "env")

    def __init__(self, env: simpy.Environment, tick: int, callbacks: list[Callable[[Any], None]]) -> None:
        self.env, self.callbacks, self._ok, self._value = env, callbacks, True, tick


class Inbox(Signal):
    """An event that happens again and again: once for each bag of mail that is to be handled together."""

    def __init__(self, env: simpy.Environment) -> None:
        super().__init__(env, 0, [])
        self._bags: dict[int, Mail] = {}
        self._agenda: list[tuple[int, Handler]] = []

    def bag(self, priority: int, handler: Handler) -> Mail:
        """The mail that will be handled at this point of the present instant."""
        mail = self._bags.get(priority)
        if mail is None:
            mail = self._bags[priority] = []
            heappush(self._agenda, (priority, handler))
            self.env.schedule(self, priority)  # type: ignore[arg-type]
        return mail

    def take(self) -> tuple[Handler, Mail]:
        self.callbacks = []
        priority, handler = heappop(self._agenda)
        return handler, self._bags.pop(priority)


class Post:
    """Holds what is in flight, with one alarm for each distinct time, and stamps and logs what happens."""

    def __init__(self, env: simpy.Environment, dribble: Dribble | None) -> None:
        self.env, self.origin = env, env.now
        self.records = dribble.records if dribble else None
        self.phase, self.pass_, self.example = "live", 0, 0
        self.now, self.t = 0, 0.0  # since the origin: in ticks, and in the scenario's unit
        self.end: float = math.inf  # what would arrive later is dropped
        self.serial = dribble.serial if dribble else 0  # the last id given
        self._due: dict[int, list[tuple[Action, tuple[Any, ...]]]] = {}

    def restart(self, end: int) -> None:
        self.env.run()  # the alarms of what was dropped
        self.origin, self.end = self.env.now, end
        self.move_to(0)

    def until(self, tick: int) -> float:
        """On the environment's clock, which here counts in ticks."""
        return self.origin + tick - self.env.now

    def move_to(self, tick: int) -> None:
        self.now, self.t = tick, tick / TICKS

    def signal(self, tick: int, priority: int) -> Signal:
        event = Signal(self.env, tick, [])
        self.env.schedule(event, priority, self.until(tick))  # type: ignore[arg-type]
        return event

    def at(self, tick: int, action: Action, *arguments: object) -> None:
        """Have a delivery made at some time."""
        if (due := self._due.get(tick)) is not None:
            due.append((action, arguments))
        elif tick <= self.end:
            self._due[tick] = [(action, arguments)]
            self.env.schedule(Signal(self.env, tick, [self._ring]), DELIVERIES, self.until(tick))  # type: ignore[arg-type]

    @property
    def in_flight(self) -> int:
        """The distinct times at which something is due."""
        return len(self._due)

    def drop_all(self) -> None:
        self._due.clear()

    def _ring(self, alarm: simpy.Event) -> None:
        if alarm._value in self._due:
            self.deliver(alarm._value)

    def deliver(self, tick: int) -> None:
        self.now, self.t = tick, tick / TICKS
        for action, arguments in self._due.pop(tick):
            action(*arguments)

    def settle(self) -> None:
        """Let all that is left of the present instant happen."""
        env = self.env
        while env.peek() <= env.now:
            env.step()

    def raise_soon(self, error: BaseException) -> None:
        """From outside any process, since SimPy would build a process's exception anew from its arguments."""

        def fail(signal: simpy.Event) -> None:
            raise error

        self.env.schedule(Signal(self.env, self.now, [fail]), simpy.events.URGENT)

    def message(
        self, kind: str, sender: str, receiver: str, value: float, cause: int | None, port: str | None = None
    ) -> Message:
        """A message that is being delivered now."""
        self.serial += 1
        message = Message(
            self.phase, self.pass_, self.example, self.t, self.serial, kind, sender, receiver, value, cause, port
        )
        if self.records is not None:
            self.records.append(message)
        return message
