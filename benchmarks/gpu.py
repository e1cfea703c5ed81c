"""One round of roberta-base on Java250 on a GPU, against the `Trainer` of transformers in bf16."""

import json
from functools import partial
from tempfile import TemporaryDirectory

import numpy as np
import transformers
from datasets import Dataset

from harness.machine import choose_device
from harness_plugins.kernels.checkpoints import Checkpoint

from .common import HARNESS, note, output_of, timed
from .finetune import NOISE, our_round, sample

CHECKPOINT, CLASSES, LABELS, POOL = "FacebookAI/roberta-base", 250, 1125, 20_000
SETTINGS = {"max_tokens": 512, "batch_size": 16, "epochs": 10, "learning_rate": 5e-5}


def trainer_round(folder, both, device):
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    texts = [" ".join(text.split()) for text in both.inputs["code"]]
    ids = tokenizer(texts, truncation=True, max_length=SETTINGS["max_tokens"])
    rows = Dataset.from_dict({**ids, "label": both.labels})
    model = transformers.AutoModelForSequenceClassification.from_pretrained(
        folder, num_labels=CLASSES
    )
    with TemporaryDirectory() as scratch:
        arguments = transformers.TrainingArguments(
            scratch,
            per_device_train_batch_size=SETTINGS["batch_size"],
            per_device_eval_batch_size=64,
            num_train_epochs=SETTINGS["epochs"],
            learning_rate=SETTINGS["learning_rate"],
            warmup_steps=0.1,
            bf16=True,
            use_cpu=device == "cpu",
            save_strategy="no",
            disable_tqdm=True,
        )
        trainer = transformers.Trainer(
            model, arguments, train_dataset=rows.select(range(LABELS)), processing_class=tokenizer
        )
        trainer.remove_callback(transformers.PrinterCallback)
        trainer.train()
        return trainer.predict(rows.select(range(LABELS, len(rows)))).predictions


def run():
    device = choose_device("cuda")
    folder, both = Checkpoint(CHECKPOINT, "").folder, sample(CLASSES, LABELS + POOL)
    ours = partial(our_round, folder, both, LABELS, 0, device=device, **SETTINGS)
    results = [timed(work, 1) for work in (ours, partial(trainer_round, folder, both, device))]
    right = [100 * np.mean(scores.argmax(axis=1) == both.labels[LABELS:]) for _, scores in results]
    assert right[0] > right[1] - NOISE
    cells = [f"{s:.0f} s ({share:.1f}%)" for (s, _), share in zip(results, right, strict=True)]
    ratio = results[1][0] / results[0][0]
    yield ["A round of roberta-base on a GPU, against `Trainer`", *cells, f"{ratio:.1f}×", "2×"]
    for task in ("java250", "bigclonebench", "csn-ruby", "csn-javascript"):
        flags = f"--task={task}", f"--model=hf:{folder}", "--acq=badge", "--seed=0"
        _, step = json.loads(output_of(HARNESS, "eval", *flags, "--dry-run", "--json"))["plan"]
        note(
            f"{task}: rounds 1 to 10 of `badge` are estimated at {step['seconds'] / 3600:.2f} hours"
        )
