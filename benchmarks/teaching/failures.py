"""A fit and its rerun, against the tests' stand-in for an endpoint, which fails in every way."""

import os
import sys

from benchmarks import sets
from benchmarks.processes import scratch_folder
from benchmarks.results import ROOT, publish

ROWS = 100
BUDGET = 80
SEEDS = range(5)
LABELS = ["billing", "cards", "transfers", "account"]


def main():
    texts = list(dict.fromkeys(sets.load(sets.data_folder(__doc__), "banking77", ROWS).texts))
    sys.path.append(str(ROOT / "tests"))
    import tiny_encoder
    from chat_server import chat_server
    from services import FailingEndpoint

    rows = []
    with scratch_folder() as cache:
        os.environ |= {"SORTAL_CACHE": str(cache), "SORTAL_TEACHER_TIMEOUT": "5"}
        encoder = tiny_encoder.build(cache / "encoder")
        for seed in SEEDS:
            endpoint = FailingEndpoint([" ".join(text.split()) for text in texts], LABELS, seed)
            options = {"budget": BUDGET, "seed": seed, "encoder": encoder}
            with chat_server(endpoint.respond) as server:
                sent, taught, wrong = endpoint.teach(server, options)
                resent, _, wrong_again = endpoint.teach(server, options)
            rows.append(
                {
                    "seed": seed,
                    "texts sent": sent,
                    "lessons": taught,
                    "wrong or lost lessons": wrong + wrong_again,
                    "texts sent in the rerun": resent,
                    "usable answers paid for twice": endpoint.paid_twice,
                }
            )
    publish("endpoint_failures", rows)


if __name__ == "__main__":
    main()
