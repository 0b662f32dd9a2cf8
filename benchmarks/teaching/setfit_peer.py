"""SetFit on Sortal's encoder, trained on the same 200 recorded answers that Sortal asked for."""

import tempfile

from benchmarks import sets
from benchmarks.processes import clocked
from benchmarks.results import publish_some
from benchmarks.teaching.recorded_sets import Recorded
from sortal._io.defaults import ENCODER, MAX_TOKENS

NAMES = ["trec6", "tweet_sentiment"]
BUDGET = 200
# Pairs of each kind for each answer. SetFit's paper has 20, which takes four times as long.
PAIRS = 5


def run_setfit(answers, texts):
    from datasets import Dataset
    from setfit import SetFitModel, Trainer, TrainingArguments

    model = SetFitModel.from_pretrained(ENCODER, device="cpu")
    model.model_body.max_seq_length = MAX_TOKENS
    examples = Dataset.from_dict({"text": list(answers), "label": list(answers.values())})
    with tempfile.TemporaryDirectory() as scratch:
        settings = TrainingArguments(
            scratch, num_iterations=PAIRS, save_strategy="no", report_to="none"
        )
        Trainer(model=model, args=settings, train_dataset=examples).train()
    pairs = zip(texts, model.predict(texts), strict=True)
    return [answers.get(text) or str(label) for text, label in pairs]


def compare(recorded):
    data, answers = recorded.data, {}

    def teacher(texts):
        answers.update(zip(texts, recorded.teacher(texts), strict=True))
        return recorded.teacher(texts)

    estimator = data.estimator(teacher=teacher, budget=BUDGET, clean=False, cache=False)
    ours, our_seconds = clocked(estimator.fit_predict, data.texts)
    usable = {text: answer for text, answer in answers.items() if answer}
    theirs, their_seconds = clocked(run_setfit, usable, [*map(sets.as_read, data.texts)])
    return {
        "set": data.name,
        "Sortal": data.score(ours),
        "SetFit": data.score(theirs),
        "Sortal, seconds": round(our_seconds),
        "SetFit, seconds": round(their_seconds),
    }


def main():
    parser = sets.parser(__doc__)
    parser.add_argument("names", nargs="*", default=NAMES)
    given = parser.parse_args()
    for name in given.names:
        publish_some("setfit", [compare(Recorded(given.data, name))], NAMES)


if __name__ == "__main__":
    main()
