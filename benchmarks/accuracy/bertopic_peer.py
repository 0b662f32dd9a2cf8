"""BERTopic's topics for the feedback sets, with its defaults. It needs `pip install bertopic`.

It imports nothing of Sortal's, so that it can run in an environment of its own.
"""

import argparse
import gzip
import json
from itertools import islice
from pathlib import Path

from bertopic import BERTopic
from umap import UMAP

SETS = ("ride_reviews", "survey_problems", "survey_candidates")
ROWS = 2000
WORDS_IN_A_NAME = 4  # as in BERTopic's own names


def find_topics(texts):
    # These are its own settings for UMAP, with a seed.
    reducer = UMAP(n_neighbors=15, n_components=5, min_dist=0.0, metric="cosine", random_state=0)
    model = BERTopic(umap_model=reducer)
    rows, _ = model.fit_transform(texts)
    topics = []
    for number in range(max(rows) + 1):
        words = [word for word, _ in model.get_topic(number) if word]
        name = " ".join([str(number), *words[:WORDS_IN_A_NAME]])
        examples = [*dict.fromkeys(model.get_representative_docs(number))]
        topics.append({"name": name, "keywords": words[:5], "examples": examples})
    return {"topics": topics, "rows": [int(row) for row in rows]}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of sets: see docs/results.md")
    parser.add_argument("output", type=Path, help="a JSON file to write")
    arguments = parser.parse_args()
    found = {}
    for name in SETS:
        with gzip.open(arguments.data / name / "test.jsonl.gz", "rt", encoding="utf-8") as file:
            found[name] = find_topics([json.loads(line)["text"] for line in islice(file, ROWS)])
    arguments.output.write_text(json.dumps(found))


if __name__ == "__main__":
    main()
