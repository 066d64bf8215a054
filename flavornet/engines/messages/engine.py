"""The steps of the pass loop on SimPy: present an example, send its errors back, update, and finish."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import simpy

from flavornet import limits
from flavornet.dribble.records import ENVIRONMENT, ExampleEnd, Reading, Response
from flavornet.dribble.writing import BATCH, Dribble
from flavornet.engines import Firings
from flavornet.engines.messages.assembly import Assembly
from flavornet.engines.messages.backward import Learners
from flavornet.engines.messages.memory import Firing
from flavornet.engines.messages.node import Node
from flavornet.engines.messages.post import RESPONSES, TARGETS, Post
from flavornet.engines.messages.updates import Updater
from flavornet.flavors.daemons import Daemon
from flavornet.network import graph, passes, randomness
from flavornet.network.arrays import Floats, Integers
from flavornet.network.examples import Examples
from flavornet.network.firing_counts import too_many_firings, too_many_in_flight
from flavornet.network.job import Job, for_python, prepare
from flavornet.network.network import RESTING_BIAS, Network
from flavornet.network.paging import Page, Pager
from flavornet.network.responses import NO_RESPONSE, response
from flavornet.network.rules import Pace, Settings
from flavornet.network.state import FAULT, PASSES, PHASE, PHASES, TEST, TRAIN, TrainingState
from flavornet.network.time import NEVER, TICKS


class Probe(NamedTuple):
    """One output as it was read."""

    firing: Firing | None
    elapsed: float
    target: int | None  # the id of the message


class MessageEngine(Assembly):
    """Plays the environment: it sends stimuli and targets, reads the outputs, and sends their errors.

    `pause` is called now and then inside a long example. It may raise to abandon the example, which
    leaves this engine spent.
    """

    def __init__(
        self,
        network: Network,
        examples: Examples,
        settings: Settings,
        state: TrainingState,
        dribble: Dribble | None = None,
        daemons: Sequence[Daemon] = (),
        pause: Callable[[], None] | None = None,
        pager: Pager | None = None,
    ) -> None:
        self._epochs = state.epochs
        parameters = state.parameters[0].copy() if state.epochs else state.parameters[0]
        super().__init__(network, parameters, Post(simpy.Environment(), dribble), daemons)
        self.examples, self.settings, self.dribble, self.pause = examples, settings, dribble, pause
        self.half_lives_vary = bool(state.epochs)
        self.pager = pager
        self.job = for_python(
            prepare(examples, settings, state, 1, True, 1, paged=pager.most_in_a_window if pager else 0)
        )
        self._page: Page | None = None
        self._reading_times = examples.reading_times  # as the job numbers them
        self.outputs = [self.node(output) for output in network.outputs.tolist()]
        self._idle = self.learning
        self._learners = Learners(self, settings.rule)
        self._updater = Updater(self, self._learners, settings, state)
        self._probes: list[Probe] = []  # of this window
        self._readings: list[Reading] = []  # of this example, if it is logged
        self._loss = self._worst = 0.0
        self._firings = self._next_pause = self._next_stimulus = self._most_in_flight = 0
        self._criterion_due: int | None = None  # the tick at whose end the outputs were last set to be looked at
        self._measuring = False  # whether any firing may matter to a response or a recording
        self._ended = False  # by a response
        self._observed: dict[int, list[tuple[int, Firing, bool]]] = {}

    @cached_property
    def _wanting(self) -> bytes:
        return graph.wanting_errors(self.network).tobytes()

    def advance(self, budget: int) -> None:
        if self.pager:
            self.pager.advance(self.job, budget, self._present)
        else:
            passes.advance(self, self.job, 0.0, budget, NEVER)

    def _present(self, job: Job, page: Page) -> int:
        self.job, self._page, self._reading_times = for_python(job), page, page.reading_times
        return passes.advance(self, self.job, 0.0, 1, page.windows)

    def differentiate(self, jacobian: Floats, learned: Integers) -> None:
        passes.differentiate(self, self.job, jacobian.reshape(-1).data, learned.data, len(learned))

    def observe(self, nodes: Integers) -> list[Firings]:
        self._observed = {node: [] for node in nodes.tolist()}
        self.advance(len(self.examples))
        return [
            Firings(
                examples=np.array([example for example, _, _ in own], dtype=np.int64),
                ticks=np.array([firing.tick for _, firing, _ in own], dtype=np.int64),
                outputs=np.array([firing.output for _, firing, _ in own]),
                sent=np.array([sent for _, _, sent in own], dtype=bool),
                state=np.reshape([firing.state for _, firing, _ in own], (len(own), len(self.node(node).state))),
            )
            for node, own in self._observed.items()
        ]

    # Forward

    def forward(self, job: Job, example: int, window: int) -> None:
        post = self.post
        if window == job.window_offsets[example] and (not self._page or self._page.first):
            self._begin(job, example)
        last = window + 1 == job.window_offsets[example + 1]
        readings = self._reading_times[job.reading_offsets[window] : job.reading_offsets[window + 1]].tolist()
        self._send_stimuli(job, until=readings[-1])
        self._probes, self._firings, self._first_target = [], 0, job.reading_offsets[window] * job.outputs
        for tick in readings[: len(readings) - last]:
            post.signal(tick, TARGETS).callbacks.append(self._read_levels)
        if last:
            self.env.run()
            if post.end != NEVER:
                post.move_to(int(post.end))
            self._read(None)
        while len(self._probes) < len(readings) * job.outputs:
            self.env.step()
        post.settle()

    def _begin(self, job: Job, example: int) -> None:
        post, phase = self.post, int(job.state[PHASE])
        post.phase, post.pass_, post.example = PHASES[phase], int(job.state[PASSES]) + (phase == TRAIN), example
        post.restart(end=int(self.examples.ends[example]))
        self.learning = self._wanting if phase == TRAIN else self._idle
        self.occasion = passes.occasion(job, 0, 1, example)
        self._next_stimulus, self._loss, self._worst = int(self.examples.offsets[example]), 0.0, 0.0
        self._criterion_due, self._ended, job.response[0], job.response[1] = None, False, NO_RESPONSE, 0.0
        self._measuring = job.responds or bool(self._observed)
        self._share_ids()
        if self._epochs:
            for start, parameters in zip(
                self._epochs.starts[example].tolist(), self._epochs.parameters[0], strict=True
            ):
                post.at(start, self.change, parameters)
        self.start_clocks(0)

    def _send_stimuli(self, job: Job, until: int) -> None:
        examples, post = self.examples, self.post
        start, stop = self._next_stimulus, int(examples.offsets[post.example + 1])
        if until < NEVER:
            stop = start + int(np.searchsorted(examples.times[start:stop], until, "right"))
        columns = examples.times, examples.nodes, examples.values, examples.ports, examples.durations
        dropout = job.dropout if post.phase == PHASES[TRAIN] else 0.0
        for tick, node, value, port, duration in zip(*(column[start:stop].tolist() for column in columns), strict=True):
            if dropout:
                value = randomness.thinned(value, dropout, self.occasion, self.network.keys.item(node), tick)
            post.at(tick, self.stimulate, node, value, port, duration)
        self._next_stimulus = stop
        self._most_in_flight = (
            limits.IN_FLIGHT + len(self.network.sender) + len(self.network.names) + 2 * (stop - start)
        )

    def _read_levels(self, signal: simpy.Event) -> None:
        if self._ended and signal._value > self.post.end:
            self._read(None)
        else:
            self.post.move_to(signal._value)
            self._read(self.post.now)

    def _read(self, tick: int | None) -> None:
        """Take the outputs' levels at a time, or else their answers, and tell them their targets."""
        job, post = self.job, self.post
        for node in self.outputs:
            item, last = len(self._probes), node.last
            when = tick if tick is not None else last.tick if last else 0
            job.readings[item] = node.level(when)
            sent = None
            if not math.isnan(target := job.targets[self._first_target + item]):
                message = post.message("target", ENVIRONMENT, node.name, target, None)
                node.inbox.bag(TARGETS - 1, node.note).append(message)
                sent = message.id
            self._probes.append(Probe(last, (when - last.tick) / TICKS if last else 0.0, sent))

    def count(self, node: Node, firing: Firing) -> None:
        self._firings += 1
        if 0.0 * firing.net + 0.0 * firing.output != 0.0 or firing.state or self._measuring:
            self._look_at(node, firing)
        if self._firings > self.settings.max_firings or self.post.serial > self._next_pause:
            self._rest()

    def _look_at(self, node: Node, firing: Firing) -> None:
        job, post = self.job, self.post
        if not all(map(math.isfinite, (firing.net, firing.output, *firing.state))) and job.state[FAULT] < 0:
            job.state[FAULT] = node.index
        if job.responds and self._criterion_due != post.now and job.response[0] == NO_RESPONSE:
            self._criterion_due = post.now
            post.signal(post.now, RESPONSES).callbacks.append(self._look_for_response)
        if node.index in self._observed:
            self._observed[node.index].append((post.example, firing, node.last is firing))

    def count_message(self, node: Node) -> None:
        node.firings += 1
        self._firings += 1
        if self._firings > self.settings.max_firings or self.post.serial > self._next_pause:
            self._rest()

    def _look_for_response(self, signal: simpy.Event) -> None:
        job, post, criterion = self.job, self.post, self.settings.respond
        assert criterion
        levels = [node.level(post.now) for node in self.outputs]
        job.response[0], job.response[1] = response(levels, job.labels, criterion.size, criterion.lead, 0.0), post.t
        if job.response[0] != NO_RESPONSE and job.state[PHASE] == TEST:
            self._ended, post.end = True, post.now
            post.drop_all()

    def _rest(self) -> None:
        """Now and then: keep to the limits, write the log, and let Ctrl-C through."""
        title = self.examples.titles[self.post.example]
        if self._firings > self.settings.max_firings:
            firings = np.zeros(len(self.network.names))
            firings[[node.index for node in self.stirred]] = [node.firings for node in self.stirred]
            raise too_many_firings(self.network, title, firings, self.settings.max_firings)
        if self.post.in_flight > self._most_in_flight:
            raise too_many_in_flight(title)
        self._next_pause = self.post.serial + BATCH
        if self.dribble:
            self.dribble.flush()
        if self.pause:
            self.pause()

    # Learning

    def backward(self, job: Job, window: int) -> None:
        if self.settings.rule == "hebb":
            for node, firing in self.remembered:
                self._learners[node.index].step_back(firing, [0.0] * (1 + len(firing.state)))
        else:
            self._send_errors(job)
        env = self.env
        while env.peek() <= env.now:
            env.step()
            if self.post.serial > self._next_pause:
                self._rest()
        self._updater.collect()

    def _send_errors(self, job: Job) -> None:
        for item, (firing, elapsed, target) in enumerate(self._probes):
            node, error = self.outputs[item % job.outputs], job.errors[item]
            if error and target and self.learning[node.index]:
                if firing is None and not self.learned[RESTING_BIAS * node.stride + node.index]:
                    continue
                message = self.post.message("error", ENVIRONMENT, node.name, error, target)
                message.about, message.elapsed = firing.id if firing else None, elapsed
                self._learners[node.index].receive(message, firing, whole_level=True)

    def update(self, job: Job, batch: tuple[int, int], window: int, share: float, pace: Pace) -> None:
        self._updater.apply(share, pace)

    def assign(self, indices: Integers, values: Floats, gradients: Floats) -> None:
        if not self.post.pass_:  # nothing has been presented to this engine yet
            self.post.phase, self.post.pass_ = PHASES[TRAIN], int(self.job.state[PASSES])
        self._share_ids()
        self._updater.assign(zip(indices.tolist(), values.tolist(), gradients.tolist(), strict=True))
        self._share_ids()

    # The log

    def finish(self, job: Job, example: int, window: int, loss: float, worst: float, over: bool) -> None:
        self._loss, self._worst = self._loss + loss, max(worst, self._worst)
        if self.post.records is not None and (not self._page or self._page.asks or over):
            first, last = job.reading_offsets[window], job.reading_offsets[window + 1]
            self._readings += (self._reading(first, reading) for reading in range(first, last))
        self.forget()
        if over:
            if self.post.records is not None:
                self.post.records.append(self._ending(example))
            self._readings = []
            self._share_ids()
            self.post.drop_all()
            self.reset()

    def _ending(self, example: int) -> ExampleEnd:
        post, (*earlier, answer) = self.post, self._readings
        responder, time = self.job.response[:2]
        pairs = zip(answer.targets, answer.answers, strict=True)
        return ExampleEnd(
            phase=post.phase,
            pass_=post.pass_,
            example=example,
            t=post.t,
            title=self.examples.titles[example],
            answers=answer.answers,
            targets=answer.targets,
            errors=[None if target is None else target - value for target, value in pairs],
            firings=answer.firings,
            loss=self._loss,
            max_error=self._worst,
            readings=earlier or None,
            response=None if responder == NO_RESPONSE else Response(self.network.labels[int(responder)], time),
        )

    def _share_ids(self) -> None:
        """Several engines can take turns on one dribble, and no id may come twice."""
        if self.dribble:
            self.dribble.serial = self.post.serial = max(self.dribble.serial, self.post.serial)

    def _reading(self, first: int, reading: int) -> Reading:
        job = self.job
        items = slice((reading - first) * job.outputs, (reading - first + 1) * job.outputs)
        targets = job.targets[reading * job.outputs : (reading + 1) * job.outputs]
        return Reading(
            t=int(self._reading_times[reading]) / TICKS,
            answers=job.readings[items].tolist(),
            targets=[None if math.isnan(target) else target for target in targets],
            firings=[probe.firing.id if probe.firing else None for probe in self._probes[items]],
        )
