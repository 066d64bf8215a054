"""A node: a SimPy process that gathers its mail, sums its inputs, takes its flavors' step and sends the output."""

from collections.abc import Generator
from math import exp2
from operator import attrgetter
from typing import TYPE_CHECKING

import simpy

from flavornet.dribble.records import CLOCK, ENVIRONMENT, EVERYONE, Fire, Heard, Message, PortInput
from flavornet.engines.messages.memory import Firing, Link, Memo, kept_after
from flavornet.engines.messages.own_messages import OwnMessages
from flavornet.engines.messages.post import FIRINGS, Handler, Inbox, Mail
from flavornet.engines.messages.programs import program
from flavornet.flavors.firing import ARRIVED, DRAW, ELAPSED
from flavornet.network import randomness
from flavornet.network.decay import level
from flavornet.network.network import CONNECTION_BIAS, HALF_LIFE, LESION_SCALE, NOISE, OFFSET, RESTING_BIAS
from flavornet.network.time import TICKS

if TYPE_CHECKING:
    from flavornet.engines.messages.assembly import Assembly

_IN_SUM_ORDER = attrgetter("weight_at")
_FIELDS = ("connection_bias", "resting_bias", "offset", "half_life")  # the parameters that every record has a field for
_NONE_CUT: frozenset[int] = frozenset()

Fanout = list[tuple["Node", Link]]


class Node:
    # With so many attributes, Python would otherwise look each one up in a dictionary of the node's own.
    __slots__ = (
        "_baseline", "_connection_bias", "_fanouts", "_half_life", "_has_further", "_home", "_in_order", "_logged",
        "_no_stimuli", "_offset", "_parameters", "_places", "_step", "_to_log", "_undo", "arriving", "assembly",
        "baselines", "every", "firings", "group", "heard", "homed", "inbox", "index", "last", "latest", "logged",
        "mixture", "name", "overheard", "own", "post", "priority", "process", "program", "state", "stimulated",
        "stimuli", "stride", "values",
    )  # fmt: skip

    def __init__(self, assembly: "Assembly", index: int) -> None:
        network = assembly.network
        self.assembly, self.post, self.index, self.name = assembly, assembly.post, index, network.names[index]
        self.group = network.group(index)
        self.mixture, self.every = self.group.mixture, self.group.every
        self.values, self.stride = assembly.parameters, len(network.names)
        self.priority = FIRINGS + int(network.depth[index]) * self.stride + index
        self.inbox = Inbox(assembly.env)
        self.process = assembly.env.process(self._live())
        self.own = OwnMessages(self)
        self.logged = self.post.records is not None  # whether its firings are made into records
        self._fanouts: list[tuple[int, bool, Fanout]] | None = None
        self.homed: list[Link] | None = None
        self.arriving: Mail | None = None
        self.heard: list[Link] = []
        self._in_order = True  # whether those are in the order of their sum
        self._no_stimuli = [0.0] * (1 + len(self.mixture.ports))
        self.choose_program()
        self.reset()

    def __repr__(self) -> str:
        return f"<Node {self.name}>"

    def _live(self) -> Generator[simpy.Event, None, None]:
        inbox = self.inbox
        while True:
            yield inbox
            try:
                handler, mail = inbox.take()
                self.handle(handler, mail)
            except BaseException as error:
                self.post.raise_soon(error)

    def handle(self, handler: Handler, mail: Mail) -> None:
        handler(mail)

    def reset(self) -> None:
        """Go home for a new example."""
        for link in self.heard:
            link.heard = False
        self.heard = []
        self.overheard: dict[Link, tuple[Message, Firing, int]] = {}  # by passive links, and not yet taken in
        self.stimuli: list[tuple[int, float, int]] = []  # the port, the value, and the tick from which it is over
        self.stimulated = 0  # a bit for each port that a stimulus has reached since the last firing
        self.state = tuple(self.mixture.state.values())
        self.last: Firing | None = None  # the last firing that set the level
        self.latest: Firing | None = None
        self._undo: tuple[Firing | None, Firing | None, tuple[float, ...], int] = (None, None, self.state, 0)
        self.firings = 0
        self.own.handled = []

    # Parameters

    def value(self, kind: int) -> float:
        value: float = self.values[kind * self.stride + self.index]
        return value

    def choose_program(self) -> None:
        network = self.assembly.network
        noisy = bool(self.value(NOISE) or network.learned[NOISE * self.stride + self.index])
        self.program = program(self.mixture, noisy, self.value(LESION_SCALE) != 1.0)
        place = self.index - self.group.first
        self._places = [network.start(self.group, name) + place for name in self.program.parameters]
        self._to_log = [
            each for each in zip(self.program.parameters, self._places, strict=True) if each[0] not in _FIELDS
        ]
        self._step, self._has_further = self.program.forward, bool(self.program.further)
        self.baselines: list[float] | None = None  # of its ports; None once a parameter has changed

    def _read_parameters(self) -> list[float]:
        """They are copied out of the vector, since a firing reads them more often than an update changes them."""
        values = self.values
        self._parameters = tuple(values[place] for place in self._places)
        self._connection_bias, self._home = self.value(CONNECTION_BIAS), self.value(RESTING_BIAS)
        self._offset, self._half_life = self.value(OFFSET), self.value(HALF_LIFE)
        self._logged = {name: values[at] for name, at in self._to_log if name != "carry" or values[at] != 1.0} or None
        baselines = self.baselines = [self._offset, *self._no_stimuli[1:]]
        for link in self.homed_links():
            baselines[link.port] += values[link.weight_at] * link.home
        self._baseline = baselines[0]
        return baselines

    def homed_links(self) -> list[Link]:
        if self.homed is None:
            self.homed = self.assembly.homed_links(self.index)
        return self.homed

    def outgoing(self) -> list[tuple[int, bool, Fanout]]:
        if self._fanouts is None:
            self._fanouts = self.assembly.fanouts(self.index)
        return self._fanouts

    def level(self, tick: int) -> float:
        home, last = self.value(RESTING_BIAS), self.last
        return level(last.output, home, kept_after(tick - last.tick, self.value(HALF_LIFE))) if last else home

    # What makes it fire

    def wake(self) -> Mail:
        """The mail that it will take in at its turn in this instant."""
        self.arriving = self.inbox.bag(self.priority, self.fire)
        return self.arriving

    def stimulate(self, value: float, port: int, duration: int) -> None:
        post, now = self.post, self.post.now
        counts_at = now + (self.assembly.began - now) % self.every if self.every else now
        self.stimuli.append((port, value, now + duration if duration else counts_at + 1))
        self.stimulated |= 1 << port
        self.assembly.stirred.add(self)
        port_name = self.mixture.ports[port - 1] if port else None
        message = post.message("stimulus", ENVIRONMENT, self.name, value, None, port=port_name)
        self.wake().append(message)
        if duration:
            message.duration = duration / TICKS
        if duration and not self.every:
            post.at(now + duration, self._release, message)

    def _release(self, held: Message) -> None:
        message = self.post.message("release", ENVIRONMENT, self.name, held.value, held.id, port=held.port)
        self.wake().append(message)

    @property
    def between_ticks(self) -> bool:
        return bool(self.every and (self.post.now - self.assembly.began) % self.every)

    def tick(self) -> None:
        self.wake().append(self.post.message("tick", CLOCK, self.name, 0.0, None))
        self.post.at(self.post.now + self.every, self.tick)

    def overhear(self, link: Link, firing: Firing, message: Message) -> None:
        """A message on a passive link counts only after this instant."""
        if (earlier := self.overheard.get(link)) and earlier[2] < self.post.now:
            self._take_in(link, *earlier)
        elif not self.overheard:
            self.assembly.stirred.add(self)
        self.overheard[link] = message, firing, self.post.now

    def take_in_overheard(self) -> None:
        for link, (message, firing, tick) in list(self.overheard.items()):
            if tick < self.post.now:
                self._take_in(link, message, firing, tick)
                del self.overheard[link]

    def _take_in(self, link: Link, message: Message, firing: Firing, tick: int) -> None:
        link.message, link.firing, link.tick = message, firing, tick
        if not link.heard:
            self.begin_hearing(link)

    def begin_hearing(self, link: Link) -> None:
        link.heard = True
        if self.heard and self.heard[-1].weight_at > link.weight_at:
            self._in_order = False
        self.heard.append(link)

    # Firing

    def fire(self, mail: Mail) -> None:
        """Fire on this instant's mail, unless it must wait for its clock."""
        self.arriving = None
        post, assembly, latest = self.post, self.assembly, self.latest
        now = post.now
        if latest is None:
            assembly.stirred.add(self)
        elif latest.tick == now and not (self.own.handled or self.mixture.sends):
            # A user's simulation can come back to an instant, and so can a message that wakes a sender: do it over.
            self.last, self.latest, self.state, arrived = self._undo
            self.stimulated, latest = self.stimulated | arrived, self.latest
        if self.every and self.between_ticks:
            return
        if self.overheard:
            self.take_in_overheard()

        sums, stimuli = (self.baselines or self._read_parameters()).copy(), self._no_stimuli
        if self.stimuli:
            stimuli = self._add_stimuli(sums)
        parts = self._add_heard(sums)
        last, before, home, half_life = self.last, self.state, self._home, self._half_life
        kept = kept_after(now - last.tick, half_life) if last else 0.0
        distance = (last.output - home) * kept if last and kept else 0.0
        further = self._further_inputs(sums) if self._has_further else ()
        inputs = (sums[0], distance) + further + self._parameters  # noqa: RUF005 (unpacking builds a list first)
        results = self._step(*inputs)
        self._undo, self.stimulated = (last, latest, before, self.stimulated), 0
        output, sets_level = results[0], results[3]
        if before:
            self.state = results[4 : 4 + len(before)]
        post.serial += 1
        firing = self.latest = Firing(post.serial, now, sums[0], output, self.state)
        self.firings += 1
        if assembly.learning[self.index]:
            self._remember(firing, inputs, last if kept else None, latest)
        if self.logged:
            # By position, which is much quicker than by name, in the order of the class's fields.
            record = Fire(
                post.phase, post.pass_, post.example, post.t, firing.id, self.name, mail[0].id,
                sums[0], results[1], output, self._baseline, stimuli[0], parts, results[2],
                self._connection_bias, home, self._offset, half_life,
                last.id if last and kept else None, kept, 0.0, self._logged,
            )  # fmt: skip
            if further or not sets_level or self.own.handled:
                self._describe_further(record, further, stimuli, latest, silent=not sets_level)
            self.keep(record)
        if self.own.handled:
            self.own.handled = []
        if sets_level:
            self.last = firing
        assembly.count(self, firing)
        for delay, passive, fanout in (self._fanouts or self.outgoing()) if sets_level else ():
            deliver = self._deliver_passively if passive else self._deliver
            if delay:
                post.at(now + delay, deliver, fanout, firing)
            else:
                deliver(fanout, firing)
        if self.mixture.sends:
            self.own.send_from_formula(results[4 + len(before) :], firing.id)

    def _add_stimuli(self, sums: list[float]) -> list[float]:
        """Gives their own sum at each port."""
        self.stimuli = [stimulus for stimulus in self.stimuli if stimulus[2] > self.post.now]
        stimuli = self._no_stimuli.copy()
        for port, value, _ in self.stimuli:
            stimuli[port] += value
            sums[port] += value
        return stimuli

    def _add_heard(self, sums: list[float]) -> list[Heard]:
        """Add each sender that is away from home. Gives the terms, if they are logged."""
        if not self._in_order:
            self.heard.sort(key=_IN_SUM_ORDER)
            self._in_order = True
        now, values, logged, parts, faded = self.post.now, self.values, self.logged, [], False
        for link in self.heard:
            # `kept_after` and `displacement`, unrolled: this loop is most of the work of a wide network.
            if not (ago := link.tick - now):
                kept = 1.0
            elif not link.half_life or not (kept := exp2(ago / 1e9 / link.half_life)):
                link.heard, faded = self.assembly.half_lives_vary, True
                continue
            message, weight = link.message, values[link.weight_at]
            added = weight * ((message.value - link.home) * kept)
            sums[link.port] += added
            if logged:
                parts.append(Heard(link.name, message.id, weight, kept, added, link.port_name))
        if faded:
            self.heard = [link for link in self.heard if link.heard]
        return parts

    def _remember(
        self, firing: Firing, inputs: tuple[float, ...], level_from: Firing | None, latest: Firing | None
    ) -> None:
        cut = self.own.changed_state() if self.own.handled else _NONE_CUT
        firing.memo = Memo(inputs, level_from, latest, cut, [(link, link.firing, link.tick) for link in self.heard])
        self.assembly.remembered.append((self, firing))

    def keep(self, record: Fire) -> None:
        if self.post.records is not None:
            self.post.records.append(record)

    def _further_inputs(self, sums: list[float]) -> tuple[float, ...]:
        now, program = self.post.now, self.program
        for link in self.heard if program.arrivals else ():
            if link.tick == now:
                self.stimulated |= 1 << link.port
        key, occasion = self.assembly.network.keys.item(self.index), self.assembly.occasion
        return (
            *sums[1:],
            *self.state,
            (now - (self.latest.tick if self.latest else self.assembly.began)) / TICKS,
            (now - self.assembly.began) / TICKS,
            *(float(self.stimulated >> port & 1) for port in program.arrivals),
            *(randomness.draw(occasion, key, now & randomness.MASK, number) for number in program.draws),
        )

    def _describe_further(
        self, record: Fire, further: tuple[float, ...], stimuli: list[float], latest: Firing | None, silent: bool
    ) -> None:
        mixture, inputs = self.mixture, dict(zip(self.program.further, further, strict=True))
        record.silent, record.handled = silent, self.own.handled or None
        if f"{DRAW}0" in inputs:
            record.noise = self.value(NOISE) * inputs.pop(f"{DRAW}0")
            record.net += record.noise
        if mixture.ports and self.baselines:
            record.ports = {
                name: PortInput(total=inputs[name], baseline=self.baselines[port], stimulus=stimuli[port])
                for port, name in enumerate(mixture.ports, 1)
            }
        if mixture.state:
            record.before = {name: inputs[name] for name in mixture.state}
            record.state = dict(zip(mixture.state, self.state, strict=True))
            record.state_from = latest.id if latest else None
        read = (name for name in inputs if name.startswith((ARRIVED, DRAW, ELAPSED)) and name in mixture.inputs)
        record.inputs = {name: inputs[name] for name in read} or None

    def _deliver(self, fanout: Fanout, firing: Firing) -> None:
        # `Post.message` and `_take_in`, unrolled: this loop makes nearly every message of a run.
        post, name, output, cause = self.post, self.name, firing.output, firing.id
        phase, pass_, example, t, records = post.phase, post.pass_, post.example, post.t, post.records
        serial, now = post.serial, post.now
        for node, link in fanout:
            serial += 1
            message = Message(
                phase, pass_, example, t, serial, "activation", name, node.name, output, cause, link.port_name
            )
            link.message, link.firing, link.tick = message, firing, now
            if not link.heard:
                node.begin_hearing(link)
            (node.arriving or node.wake()).append(message)
            if records is not None:
                records.append(message)
        post.serial = serial

    def _deliver_passively(self, fanout: Fanout, firing: Firing) -> None:
        for node, link in fanout:
            message = self.post.message(
                "activation", self.name, node.name, firing.output, firing.id, port=link.port_name
            )
            node.overhear(link, firing, message)

    # Telling receivers of a change

    def announce(self, cause: int | None, priority: int) -> None:
        if fanouts := self.outgoing():
            message = self.post.message("announce", self.name, EVERYONE, self.value(RESTING_BIAS), cause)
            message.half_life = self.value(HALF_LIFE)
            for *_, fanout in fanouts:
                for node, link in fanout:
                    link.home, link.half_life = message.value, message.half_life
                    node.inbox.bag(priority, node._note_announcements).append(message)

    def _note_announcements(self, mail: Mail) -> None:
        self.baselines = None

    def note(self, mail: Mail) -> None:
        """For mail that changes nothing by itself. A target's error follows once all answers are in."""
