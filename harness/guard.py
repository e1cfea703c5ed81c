"""The fence around plugin code: its faults carry its name, and it prints to standard error."""

import errno
import os
import sys
import sysconfig
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path

import pluggy

from .errors import HarnessError, PluginError, SourceEdited


@contextmanager
def blame(culprit: object) -> Iterator[None]:
    """Turn whatever the block raises into a `PluginError` that names `culprit`."""
    try:
        with _stdout_to_stderr():
            yield
    except (PluginError, SourceEdited):
        raise  # from further in, and named already
    except HarnessError as error:
        raise PluginError(f"{culprit}: {error}") from error
    except (Exception, SystemExit) as error:
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise
        said = " ".join(str(error).split())
        raise PluginError(
            f"{culprit} raised {type(error).__name__}: {said}{_place(error)}"
        ) from error


def _place(error: BaseException) -> str:
    """The last line of the plugin's own module that ran."""
    not_theirs = ("<", *(f"{Path(file).parent}{os.sep}" for file in (__file__, pluggy.__file__)))
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if not frame.filename.startswith(not_theirs) and not _in_standard_library(frame.filename)
    ]
    if not frames:
        return ""
    last = [frame for frame in frames if frame.filename == frames[0].filename][-1]
    return f" ({Path(last.filename).name}, line {last.lineno})"


def _in_standard_library(file: str) -> bool:
    return file.startswith(sysconfig.get_path("stdlib")) and "-packages" not in file


@contextmanager
def _stdout_to_stderr() -> Iterator[None]:
    """Covers the descriptor too, which subprocesses and native code write to."""
    stdout = sys.stdout
    stdout.flush()
    saved = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        stdout.flush()
        os.dup2(saved, 1)
        os.close(saved)
