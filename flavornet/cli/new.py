import argparse
import shlex
from pathlib import Path

from flavornet import scenario as scenarios
from flavornet.cli import console
from flavornet.errors import FlavornetError


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="the file to write; .yaml is added")
    parser.add_argument(
        "--from", dest="source", default="water-well", metavar="SCENARIO", help="what to copy (water-well)"
    )


def main(args: argparse.Namespace) -> int:
    path = Path(args.name if args.name.endswith((".yaml", ".yml")) else f"{args.name}.yaml")
    if path.exists():
        raise FlavornetError(f"{path} exists, and is left alone; give another name")
    scenarios.copy(args.source, path)
    console.say([f"Wrote {path}. Edit it, then: flavornet run {shlex.quote(str(path))}"])
    return 0
