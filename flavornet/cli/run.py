import argparse
import sys
from collections.abc import Sequence

from flavornet import files
from flavornet.api import Scenario
from flavornet.cli import INTERRUPTED, console, options
from flavornet.dribble.records import Record
from flavornet.engines.driving import ENGINES
from flavornet.errors import FlavornetError
from flavornet.report.text import number, printable
from flavornet.report.transcript import Transcript
from flavornet.scenario.unused import unused
from flavornet.training import recording
from flavornet.training.result import Interrupted
from flavornet.training.summary import summary

STATUSES = {"converged": 0, "done": 0, "max_passes": 1, "diverged": 1, "interrupted": INTERRUPTED}


def arguments(parser: argparse.ArgumentParser) -> None:
    options.add_scenario(parser)
    add = parser.add_argument
    add("--seed", type=int, metavar="N", help="what every random value derives from")
    add("--engine", choices=ENGINES, help="simpy passes every message; compiled is much faster (chosen by the work)")
    logging = parser.add_mutually_exclusive_group()
    logging.add_argument(
        "--log", metavar="PATH", help="where the dribble goes (a new file under logs/); .zst compresses"
    )
    logging.add_argument("--no-log", action="store_true", help="write no dribble")
    add(
        "--log-passes",
        metavar="all|first,last,N",
        help="log all messages, or those of these passes, whatever their size",
    )
    add("--save", metavar="MODEL", help="save the model, at the end and as a long run goes")
    add("--resume", metavar="MODEL", help="go on from a saved model")
    add("--record", metavar="FILE.csv", help="write the levels over time that the scenario's `record` asks for")
    add("--follow", action="store_true", help="print the exchanges as they happen")
    options.add_json(parser)


def main(args: argparse.Namespace) -> int:
    transcript = Transcript()

    def follow(records: Sequence[Record]) -> None:
        stream = sys.stderr if args.json else sys.stdout
        stream.writelines(f"{printable(line)}\n" for line in transcript.lines(records))
        stream.flush()

    scenario = options.load_scenario(args)
    _refuse_idle_options(args, scenario)
    try:
        with console.progress_bar("passes") as bar:
            run = scenario.prepare(
                seed=scenario.seed if "seed" in dict(args.set) else args.seed,
                resume=args.resume,
                engine=args.engine,
                log=not args.no_log and (args.log or True),
                log_passes=args.log_passes,
                save=args.save,
                listener=follow if args.follow else None,
                progress=None if args.follow else lambda made, most, worst: bar(made, most, f"error {number(worst)}"),
                warn=console.note,
            )
            idle = unused(scenario, run.setup, run.resume.fitted if run.resume else None)
            options.refuse_typed(scenario, idle)
            for each in idle:
                console.note(str(each))
            if args.json:
                run.setup.refuse_too_many_answers("--json")
            if args.record:
                recording.check(run.setup)
            result = run()
    except Interrupted as stop:
        result = stop.result
    if args.json:
        console.say_json(result.to_dict())
    else:
        console.say(summary(result))
    if args.record and result.status not in ("interrupted", "diverged"):
        result.recording.write(args.record)
        console.say([f"Levels: {args.record}"] * (not args.json))
    return STATUSES[result.status]


def _refuse_idle_options(args: argparse.Namespace, scenario: Scenario) -> None:
    if args.log_passes and args.no_log and not args.follow:
        raise FlavornetError("--log-passes chooses what is logged, and with --no-log nothing is; leave one out")
    if not args.record:
        options.refuse_set(args, "record", "without --record FILE.csv nothing is recorded")
    elif args.record.lower().endswith(".csv"):
        files.check(args.record, recording.TABLE)
    else:
        raise FlavornetError(f"the table of levels is CSV, so {args.record} should end in .csv")
    options.refuse_set(args, "plot", "figures are drawn by `flavornet plot`")
    options.refuse_set(args, "study", "a study is what `flavornet sweep` runs")
    for name in ("seed", "engine"):
        if getattr(args, name) not in (None, getattr(scenario, name)):
            options.refuse_set(args, name, f"--{name} gives another")
