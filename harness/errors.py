"""The errors that users see as one line."""

from collections.abc import Iterable
from difflib import get_close_matches


class HarnessError(Exception):
    """A mistake that the user can mend. The message names the cause and the fix."""


class PluginError(HarnessError):
    """A plugin raised or broke its contract. It fails one run, and the grid goes on."""


class SourceEdited(HarnessError):
    """The code that ran is not the code that the keys cover. It stops the command."""


def unknown(what: str, name: str, known: Iterable[str]) -> HarnessError:
    names = sorted(known)
    if "," in name:
        return HarnessError(f"There is no {what} '{name}'. To name several, repeat the flag.")
    if nearest := get_close_matches(name.lower(), names, n=1):
        return HarnessError(f"There is no {what} '{name}'. Did you mean '{nearest[0]}'?")
    choices = f"Choose from: {', '.join(names)}." if names else "There are none."
    return HarnessError(f"There is no {what} '{name}'. {choices}")
