import os
import platform
import sys
from importlib import import_module

from harness.errors import HarnessError

BENCHMARKS = ("bleu", "kcenter", "seed", "startup")


def main():
    names = sys.argv[1:] or BENCHMARKS
    if unknown := set(names) - set(BENCHMARKS):
        sys.exit(f"There is no benchmark {min(unknown)}. Choose from: {', '.join(BENCHMARKS)}.")
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}\n")
    print("| Work | harness | Peer | Ratio | Target |\n|:--|--:|--:|--:|--:|")
    for name in names:
        try:
            for row in import_module(f"benchmarks.{name}").run():
                print(f"| {' | '.join(row)} |", flush=True)
        except HarnessError as error:
            print(f"Skipping the rest of {name}: {error}", file=sys.stderr)


main()
