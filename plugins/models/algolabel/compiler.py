"""C++ to assembly, by the system's g++. Nothing is assembled, linked or run."""

import hashlib
import os
import re
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock

import numpy as np

import harness

from ...kernels.threads import THREADS

CPU_SECONDS, KILOBYTES = 20, 2 << 20
_WALL_SECONDS = 300  # for a compiler that waits, and so spends no processor time
_REPORT_EVERY = 1000
# Library templates are left as calls: their bodies would take most of the time, and are not read.
_FLAGS = "-w -Wfatal-errors -fpermissive -fno-inline -fno-implicit-templates "
_FLAGS += "-fno-implicit-inline-templates"
_PIPED = "-S", "-xc++", "-", "-o", "-"
_USUAL = """algorithm array bitset cassert cctype cfloat chrono climits cmath complex cstdint cstdio
cstdlib cstring ctime deque fstream functional iomanip iostream list map numeric queue random set
sstream stack string unordered_map unordered_set vector"""
# Tried in turn. The first takes half the time of the second, and serves most programs.
_DIALECTS = (
    ("-std=gnu++14 -fno-exceptions", _USUAL),
    ("-std=gnu++17", "bits/stdc++.h ext/pb_ds/assoc_container.hpp ext/pb_ds/tree_policy.hpp"),
)
# The source names no file and sets no option of its own.
_DIRECTIVE = re.compile(
    r"(?:#|%:)(?:\s|(?>/\*[\s\S]{0,999}?\*/))*+(?:include|import|embed|pragma)"
    r'(?:[ \t]*(?:<[^>\n]*>|"[^"\n]*")|.*)'
)
_STANDARD_HEADER = re.compile(r"#\s*include\s*(<[a-z_]+(?:\.h)?>)")
_UNREAD = re.compile(rb"(?m)^\t\.(?!type|size).*\n")  # the assembler's directives
_MACHINES_FAULT = re.compile(rb"(?m)^(?:g\+\+|sh): .*(?:Killed|Terminated|fork|cannot execute).*")


@cache
def version() -> str:
    if not shutil.which("g++"):
        raise harness.HarnessError(
            "it compiles each solution, and there is no g++ on the PATH. Install GCC's C++ compiler"
        )
    asked = (["g++", flag] for flag in ("-dumpfullversion", "-dumpmachine"))
    return " ".join(subprocess.check_output(each, text=True).strip() for each in asked)


def uncompiled(sources: Sequence[str], level: str, context: harness.Context) -> int:
    return sum(not context.has_cached(_name(source, level), "name") for source in sources)


def assemble(sources: Sequence[str], level: str, context: harness.Context) -> list[str]:
    """Each source's assembly at an optimisation `level`, or "" where it does not compile."""
    left = uncompiled(sources, level, context)
    done: list[str] = []
    with TemporaryDirectory() as scratch:
        compiler, threads = _Compiler(Path(scratch), level), ThreadPoolExecutor(THREADS)

        def one(source: str) -> str:
            stored = context.cached(_name(source, level), partial(compiler, source), "name")
            return stored["assembly"].tobytes().decode(errors="replace")

        try:
            for assembly in threads.map(one, sources):
                if left > _REPORT_EVERY and not len(done) % _REPORT_EVERY:
                    print(
                        f"Compiling at {level}: {len(done):,} of {len(sources):,}", file=sys.stderr
                    )
                done.append(assembly)
        finally:
            threads.shutdown(cancel_futures=True)
    if left and (failed := done.count("")):
        print(f"{failed:,} of {len(done):,} solutions do not compile at {level}.", file=sys.stderr)
    return done


def _name(source: str, level: str) -> str:
    """No edit to the package makes these stale, so the name holds all that they depend on."""
    content = hashlib.sha256(source.encode()).hexdigest()
    patterns = [each.pattern for each in (_DIRECTIVE, _STANDARD_HEADER, _UNREAD)]
    return str([content, version(), level, _FLAGS, _DIALECTS, patterns, CPU_SECONDS, KILOBYTES])


def _without_directives(source: str) -> str:
    return _DIRECTIVE.sub("", re.sub(r"\\[^\S\n]*\n", "", source.removeprefix("\ufeff")))


class _Compiler:
    def __init__(self, scratch: Path, level: str) -> None:
        self._scratch, self._level, self._lock = scratch, level, Lock()

    def __call__(self, source: str) -> dict[str, np.ndarray]:
        attempts = (_limited([*command, *_PIPED], text) for command, text in self._attempts(source))
        code = _UNREAD.sub(b"", next(filter(None, attempts), b""))
        return {"assembly": np.frombuffer(code, np.uint8)}

    def _attempts(self, source: str) -> Iterator[tuple[list[str], str]]:
        text = _without_directives(source)
        for dialect in range(len(_DIALECTS)):
            yield [*self._command(dialect), "-include", str(self._header(dialect))], text
        # A name such as y1 or rank is free only where few headers are.
        if own := _STANDARD_HEADER.findall(source):
            lines = [f"#if __has_include({name})\n#include {name}\n#endif\n" for name in own]
            yield self._command(-1), "".join([*lines, text])

    def _command(self, dialect: int) -> list[str]:
        return ["g++", self._level, *_FLAGS.split(), *_DIALECTS[dialect][0].split()]

    def _header(self, dialect: int) -> Path:
        """Precompiled at its first use."""
        header = self._scratch / f"{dialect}.h"
        with self._lock:
            if not header.with_suffix(".h.gch").exists():
                names = _DIALECTS[dialect][1].split()
                header.write_text("".join(f"#include <{name}>\n" for name in names))
                command = [*self._command(dialect), "-xc++-header", str(header)]
                if (done := subprocess.run(command, capture_output=True, text=True)).returncode:
                    cause = next(iter(re.findall("error: (.*)", done.stderr)), "no reason given")
                    raise harness.HarnessError(f"g++ cannot compile GCC's own headers: {cause}")
        return header


def _limited(command: list[str], source: str) -> bytes | None:
    """What the command prints, or None where the source has an error or passes a limit."""
    limits = f'ulimit -c 0; ulimit -S -t {CPU_SECONDS}; ulimit -v {KILOBYTES}; exec "$@"'
    with subprocess.Popen(
        ["sh", "-c", limits, "sh", *command],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=os.environ | {"LC_ALL": "C"},
        start_new_session=True,  # or a Ctrl-C would be stored as a failure to compile
    ) as process:
        try:
            printed, said = process.communicate(source.encode(), _WALL_SECONDS)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            raise harness.HarnessError(f"g++ gave no answer in {_WALL_SECONDS} s") from None
    if (fault := _MACHINES_FAULT.search(said)) or process.returncode < 0:
        cause = fault[0].decode(errors="replace") if fault else "g++ was killed"
        raise harness.HarnessError(f"{cause}. The same command goes on from there")
    return None if process.returncode else printed
