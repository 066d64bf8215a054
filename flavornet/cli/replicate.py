import argparse
import sys
from pathlib import Path

from flavornet.cli import console, options
from flavornet.experiments.replication import CLAIMS, replicate, report
from flavornet.experiments.replication.verdicts import Finding


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("claims", nargs="*", metavar="CLAIM", help=f"all unless given: {', '.join(CLAIMS)}")
    parser.add_argument("--out", type=Path, metavar="DIR", help="write the tables and figures there")
    options.add_json(parser)


def main(args: argparse.Namespace) -> int:
    claims = replicate(args.claims)
    if args.out:
        report.check(args.out)
    findings: list[Finding] = []
    for own in claims:
        if not args.json:
            console.say(report.lines(own, heading=not findings))
            sys.stdout.flush()
        findings += own
    if args.out:
        report.write(findings, args.out)
    if args.json:
        console.say_json({"claims": list(map(report.as_data, findings))})
    else:
        console.say([*report.closing(findings), *[f"Tables and figures: {args.out}"] * bool(args.out)])
    return 0
