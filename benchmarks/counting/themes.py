"""How often `compare` finds a theme that is planted in 3% of the later file's 2,000 rows."""

from dataclasses import replace

import numpy as np

from benchmarks import sets
from benchmarks.counting.resampling import Collection
from benchmarks.results import publish
from sortal._workflows.analysis.passages import Passage
from sortal._workflows.analysis.themes import find_new_themes
from sortal._workflows.options import open_embedder

TRIALS, EARLIER, LATER, PLANTED = 20, 2000, 2000, 60
NEWS = 5400  # rows, so that both files can be filled with one of the four classes withheld


def is_found(whole, embedder, usual, planted, withheld, random):
    """It is found if most of a theme's typical texts are planted ones."""
    scores = np.where(np.arange(len(whole.labels)) == withheld, -1, whole.scores)
    usual = random.permutation(usual)
    later = [*usual[: LATER - PLANTED], *random.permutation(planted)[:PLANTED]]
    before, after = (
        [
            Passage(whole.model.prepare(whole.data.texts[at]), at, (int(scores[at].argmax()),), [])
            for at in rows
        ]
        for rows in (usual[LATER - PLANTED :][:EARLIER], later)
    )
    starts = {passage.text[:100] for passage in after[-PLANTED:]}
    themes = find_new_themes(whole.file(np.arange(0)), before, after, embedder)
    own = [np.mean([text[:100] in starts for text in x.theme.examples]) > 0.5 for x in themes]
    return any(own), not all(own)


def intents_of(folder):
    """Texts of twenty of banking77's intents, from its training rows, each with its intent."""
    train = sets.load(folder, "banking77", None, split="train")
    texts, gold = np.array(train.texts), np.array(train.gold)
    names, sizes = np.unique(gold, return_counts=True)
    chosen = np.random.default_rng(0).permutation(names[sizes >= PLANTED])[:TRIALS].tolist()
    return [(text, name) for name in chosen for text in texts[gold == name][:PLANTED].tolist()]


def measure(whole, theme, trials):
    """Each trial is the usual rows, those that may be planted, and the label that is withheld."""
    embedder, random = open_embedder({}), np.random.default_rng(0)
    found, wrong = np.sum([is_found(whole, embedder, *x, random) for x in trials], axis=0)
    counts = {"found": f"{found} of {TRIALS}", "another theme shown": f"{wrong} of {TRIALS}"}
    return {"set": whole.name, "planted": theme} | counts


def withholding(whole, labels, size):
    gold = whole.gold[:size]
    return [(np.flatnonzero(gold != x), np.flatnonzero(gold == x), x) for x in labels]


def main():
    folder = sets.data_folder(__doc__)
    texts, intents = map(list, zip(*intents_of(folder), strict=True))
    bank, news = sets.load(folder, "banking77", None), sets.load(folder, "agnews", NEWS)
    bank = Collection(replace(bank, texts=bank.texts + texts, gold=bank.gold + intents))
    # The banking texts are only ever planted in the news, so their gold is never read.
    news = Collection(
        replace(news, texts=news.texts + texts, gold=news.gold + news.gold[: len(texts)])
    )
    withheld = [bank.model.keys.index(name) for name in intents[::PLANTED]]
    foreign = [(np.arange(NEWS), x, -1) for x in np.arange(NEWS, len(news)).reshape(TRIALS, -1)]
    classes = np.arange(TRIALS) % len(news.labels)
    table = [
        measure(news, "a banking request", foreign),
        measure(bank, "one of its 77 intents", withholding(bank, withheld, len(bank))),
        measure(news, "one of its 4 broad classes", withholding(news, classes, NEWS)),
    ]
    publish("themes", table)


if __name__ == "__main__":
    main()
