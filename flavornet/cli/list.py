import argparse

from flavornet import scenario as scenarios
from flavornet.cli import console, options
from flavornet.report.text import table


def arguments(parser: argparse.ArgumentParser) -> None:
    options.add_json(parser)


def main(args: argparse.Namespace) -> int:
    described = {name: scenarios.description(path) for name, path in scenarios.bundled().items()}
    if args.json:
        console.say_json([{"name": name, "description": text} for name, text in described.items()])
    else:
        console.say(table(("scenario", "what it shows"), described.items()))
    return 0
