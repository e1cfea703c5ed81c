"""How long the commands that train nothing take, as whole processes."""

from .common import HARNESS, output_of, timed


def run():
    for command in ("list", "--help"):
        seconds, _ = timed(lambda command=command: output_of(HARNESS, command), repeats=9)
        yield [f"`harness {command}`", f"{seconds:.2f} s", "", "", "0.3 s"]
