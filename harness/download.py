"""Puts a task's data in the cache, from its publisher or from a path, once its content is right."""

import logging
import os
import shutil
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import pooch

from .contracts import Edition, Task, resolve
from .data import Data, by_hand, download_folder, parse, source_files
from .errors import HarnessError, PluginError, unknown
from .files import new_folder
from .guard import blame
from .limits import require_disk


def get(task: Task, edition_name: str | None, source: Path | None, bar: Any = False) -> Data:
    """`bar` is a progress bar as pooch takes it. A failure leaves an earlier copy as it was."""
    if task.folder is None:
        raise HarnessError(f"{task.name} needs no download: `harness eval` builds it.")
    editions = {edition.name: edition for edition in task.editions}
    if edition_name and edition_name not in editions:
        raise unknown(f"edition of {task.name} named", edition_name, editions)
    wanted = editions[edition_name] if edition_name else task.editions[0]
    with new_folder(download_folder(task)) as draft:
        if source:
            _copy(task, source, draft)
        else:
            _download(task, wanted, draft, bar)
        try:
            data = Data(task, parse(task, draft))
        except PluginError as error:
            raise HarnessError(
                str(error).replace(str(draft), str(source or "the download"))
            ) from error
        any_known_will_do = source and not edition_name and data.edition
        if not any_known_will_do and (mismatch := data.mismatch(wanted)):
            raise HarnessError(
                f"{source or 'The download'} is not the {wanted.name} edition of {task.name}: "
                f"{mismatch}. To run on it anyway, put its files in $HARNESS_DATA/{task.folder}."
            )
    return data


def _copy(task: Task, source: Path, draft: Path) -> None:
    parts = Path(task.folder or "").parts  # `source` may be any folder above the task's own
    inner = (source.joinpath(*parts[at:]) for at in range(len(parts)) if parts[at] != os.sep)
    source = next((folder for folder in inner if folder.is_dir()), source)
    files = [source] if source.is_file() else source_files(task, source)
    root = source.parent if source.is_file() else source
    require_disk(draft, sum(file.stat().st_size for file in files), f"A copy of {source}")
    for file in files:
        target = draft / file.relative_to(root)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, target)


def _download(task: Task, edition: Edition, draft: Path, bar: Any) -> None:
    advice = f"{by_hand(task, edition)}."
    if not edition.downloadable:
        raise HarnessError(f"The {edition.name} edition of {task.name} has no download. {advice}")
    require_disk(draft, edition.download_bytes, f"The download of {task.name}")
    pooch.get_logger().setLevel(logging.WARNING)
    try:
        with blame(f"Downloading {task.name}"):
            for url in edition.urls:
                downloader = pooch.HTTPDownloader(progressbar=bar, chunk_size=1 << 16)
                name = Path(urlsplit(url).path).name
                pooch.retrieve(url, None, fname=name, path=draft, downloader=downloader)
            if edition.fetch:
                resolve(edition.fetch)(draft)
    except PluginError as error:
        cause = " ".join(str(error.__cause__).split())
        raise HarnessError(f"Could not download {task.name}: {cause}. {advice}") from error
