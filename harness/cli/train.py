"""`harness train`."""

from collections.abc import Sequence
from typing import Any

import click

from ..contracts import Model, Task
from ..errors import HarnessError
from ..registry import Registry
from .shared import SEED, duration, example, experiment_flags, print_json, say


@click.command(epilog=example("harness train --task stdlib-topic --model ngram"))
@click.option("--task", "task_name", required=True, metavar="NAME", help="The task.")
@click.option("--model", "model_name", metavar="NAME", help="The default is that of `eval`.")
@click.option("--seed", type=SEED, default=0, metavar="K", help="The model's seed.")
@experiment_flags
def train(
    task_name: str,
    model_name: str | None,
    seed: int,
    assignments: Sequence[str],
    metrics: Sequence[str],
    device: str,
    dry_run: bool,
    as_json: bool,
    **protocol: Any,
) -> None:
    """Fit a model on the whole training split: the reference that few labels aim for."""
    registry = Registry.installed()
    task = registry.get(Task, task_name)

    from rich.filesize import decimal

    from .. import data
    from ..boards.wording import decimals
    from ..experiment import Experiment
    from ..grid import default_model, model_objection
    from ..limits import require_model_memory
    from ..loop import train_on_everything
    from ..machine import choose_device
    from ..options import Options
    from ..protocol import Protocol

    device = choose_device(device)
    model = registry.get(Model, model_name or default_model(registry, task, device))
    if reason := model_objection(task, model):
        raise HarnessError(f"Cannot run {model.name} on {task.name}: {reason}.")
    options = Options(assignments, [model])
    loaded = data.load(registry.entry(Task, task.name))
    experiment = Experiment(registry, loaded, model, options, Protocol(**protocol), device, metrics)
    labels, scored = len(experiment.train), len(experiment.test)
    say(
        f"Model {model.name} on {task.name} ({loaded.edition_name}), {device}: "
        f"{labels:,} labels, scored on {scored:,} {protocol['on']} examples."
    )
    pace = experiment.pace
    seconds = labels * (pace.prepare + pace.fit) + scored * (pace.prepare + pace.predict)
    if memory := int(pace.memory):
        say(f"It takes roughly {duration(seconds)} and {decimal(memory)} of memory here.")
    elif dry_run:
        say(f"It takes roughly {duration(seconds)} here.")
    if dry_run:
        if as_json:
            step = {"task": task.name, "model": model.name, "labels": [labels]}
            print_json({"plan": [step | {"seconds": seconds, "memory": memory}]})
        return
    require_model_memory(model.name, memory, device)
    scores = train_on_everything(experiment, seed)
    if as_json:
        print_json({"metrics": scores})
        return
    for name, value in scores.items():
        click.echo(f"{name} {value:.{decimals(abs(value)) + 1}f}")
    primary = task.metrics[0].name
    floors = [
        f"{name} {at[primary]:.4g}" for name, at in experiment.floors.items() if primary in at
    ]
    if floors:
        say(f"Floors of {primary}: {'; '.join(floors)}.")
