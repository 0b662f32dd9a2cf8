"""Models that read a text together with each label: 0SHOT-TC and NatCat. Needs `train`."""

import time

import numpy as np
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from sortal._estimators.fine_tuning import has_bf16
from sortal._text.labels.wordnet import WordNet

MOST_TOKENS, BATCH, NEGATIVES = 128, 32, 7


class PairModel:
    """`yes` is the output that says a pair belongs together, and `phrase` words a label."""

    def __init__(self, name, yes, phrase=str, **options):
        torch.manual_seed(0)
        self.tokenizer = AutoTokenizer.from_pretrained(name)
        self.model = AutoModelForSequenceClassification.from_pretrained(name, **options)
        self.yes, self.phrase, self.in_bf16 = yes, phrase, has_bf16("cpu")

    def log_odds(self, pairs):
        texts, labels = [text for text, _ in pairs], [self.phrase(label) for _, label in pairs]
        batch = self.tokenizer(
            texts,
            labels,
            padding=True,
            truncation=True,
            max_length=MOST_TOKENS,
            return_tensors="pt",
        )
        with torch.autocast("cpu", torch.bfloat16, enabled=self.in_bf16):
            logits = self.model(**batch).logits.float()
        others = [at for at in range(logits.shape[1]) if at != self.yes]
        return logits[:, self.yes] - logits[:, others].logsumexp(dim=1)

    def predict(self, data):
        """The likeliest label. Where there is a catch-all, it takes a text that fits none."""
        named = [name for name in data.names if name not in data.catch_alls]
        self.model.eval()
        with torch.no_grad():
            odds = [self.log_odds([(text, name) for name in named]) for text in data.texts]
        rest = data.catch_alls
        return [rest[0] if rest and row.max() < 0 else named[row.argmax()] for row in odds]

    def train(self, pairs, rate, *, epochs=1, minutes=np.inf, negatives=NEGATIVES):
        """NatCat's recipe: each document goes with its category, and with random other ones.

        The rate falls to 0 over the epochs or the minutes, whichever end first. It returns the
        number of documents that it read.
        """
        random, start = np.random.default_rng(0), time.monotonic()
        categories = sorted({category for _, category in pairs})
        order = np.concatenate([random.permutation(len(pairs)) for _ in range(epochs)])
        optimiser = torch.optim.AdamW(self.model.train().parameters(), rate, fused=True)
        step = BATCH // (negatives + 1)
        for done in range(0, len(order), step):
            spent = max(done / len(order), (time.monotonic() - start) / 60 / minutes)
            if spent >= 1:
                return done
            optimiser.param_groups[0]["lr"] = rate * (1 - spent)
            batch, targets = [], []
            for text, own in (pairs[at] for at in order[done : done + step]):
                drawn = [
                    categories[at] for at in random.choice(len(categories), negatives + 1, False)
                ]
                batch += [(text, x) for x in [own, *[x for x in drawn if x != own][:negatives]]]
                targets += [1.0] + [0.0] * negatives
            loss = torch.nn.functional.binary_cross_entropy_with_logits
            loss(self.log_odds(batch), torch.tensor(targets)).backward()
            optimiser.step()
            optimiser.zero_grad()
        return len(order)


def related(label):
    return f"It is related to {label}."


def defined():
    """0SHOT-TC's other hypothesis: the WordNet definitions of the label's words."""
    wordnet = WordNet.installed()

    def phrase(label):
        words = label.replace("&", " ").split()
        senses = ([*wordnet.definitions(word), word][0] for word in words)
        return related(", or ".join(senses))

    return phrase


def wordnet_pairs():
    """Each noun's name and definition, with a category one, two or three steps above it."""
    random, entries = np.random.default_rng(0), {}
    for line in (WordNet.installed()._folder / "data.noun").read_text("latin-1").splitlines():
        if not line.startswith(" "):
            head, _, gloss = line.partition(" | ")
            fields = head.split()
            above = [fields[at + 1] for at, mark in enumerate(fields) if mark in ("@", "@i", ";c")]
            entries[fields[0]] = fields[4].replace("_", " "), gloss.strip(), above
    pairs = []
    for name, gloss, above in entries.values():
        if above:
            category = entries[random.choice(above)]
            for _ in range(random.integers(3)):
                category = entries[category[2][0]] if category[2] else category
            pairs.append((f"{name}: {gloss}", category[0]))
    return pairs
