"""The `funcboost` command."""

import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from importlib import import_module
from io import TextIOWrapper

# Each is a module beside this one, with `add_arguments(parser)` and `main(args)`.
COMMANDS = {
    "run": "Run a saved workflow with no display and print its scores.",
    "encode": "Turn a folder of ECG recordings into a table of codograms, beats or measurements.",
}


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    parser = ArgumentParser(prog="funcboost", description="Orange3-FuncBoost without Canvas.")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        subparser = subparsers.add_parser(name, help=summary, description=summary)
        if name in argv[:1]:  # the other command's imports would only delay this one
            command = import_module(f"{__package__}.{name}")
            command.add_arguments(subparser)
    args = parser.parse_args(argv)
    if isinstance(sys.stdout, TextIOWrapper):  # a pipe on Windows cannot carry every name
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return command.main(args) or 0
    except (OSError, ValueError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
