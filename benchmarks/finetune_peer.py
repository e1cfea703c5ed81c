"""One round by small-text."""

import warnings
from tempfile import TemporaryDirectory

import numpy as np
import torch
import transformers
from small_text import (
    NoopEarlyStopping,
    NoopModelSelection,
    TransformerBasedClassification,
    TransformerModelArguments,
    TransformersDataset,
)

BEST_BATCH = 4  # its quickest for the pool


def small_text(folder, labelled, pool, classes, settings, compiled):
    """The pool's probabilities.

    It turns mixed precision off on a CPU, and cannot predict with bf16 weights.
    """
    warnings.simplefilter("ignore")
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    torch.manual_seed(0)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)

    def dataset(examples):
        return TransformersDataset.from_arrays(
            [" ".join(text.split()) for text in examples.inputs["code"]],
            np.array(examples.labels),
            tokenizer,
            target_labels=np.arange(classes),
            max_length=settings["max_tokens"],
        )

    arguments = TransformerModelArguments(
        str(folder),
        train_batch_size=settings["batch_size"],
        predict_batch_size=BEST_BATCH,
        show_progress_bar=False,
        compile_model=compiled,
    )
    with TemporaryDirectory() as scratch:
        classifier = TransformerBasedClassification(
            arguments,
            classes,
            num_epochs=settings["epochs"],
            lr=settings["learning_rate"],
            device="cpu",
            verbosity=0,
            cache_dir=scratch,
        )
        # It insists on validation data: one example costs it nothing, and it trains on them all.
        one = dataset(labelled.take(np.arange(1)))
        plain = {"early_stopping": NoopEarlyStopping(), "model_selection": NoopModelSelection()}
        classifier.fit(dataset(labelled), one, **plain)
        return classifier.predict_proba(dataset(pool))
