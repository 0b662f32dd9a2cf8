"""What the checks and the judge cost, with no cache. Needs an idle machine.

Give "checks", "default" or "find" to rerun only that row.
"""

from unittest import mock

from benchmarks import rare, sets
from benchmarks.processes import (
    SORTAL,
    clocked,
    last_release,
    measure,
    scratch_folder,
    timed,
    write_texts,
)
from benchmarks.results import publish_some
from sortal._estimators import fit_steps

PASSING_ROWS = 4000
SEARCHED_ROWS = 100_000
RUNS = {
    "checks": "sst2, 4,000 rows, where the names pass",
    "default": "tweet_sentiment, 2,000 rows, where the judge reads every row",
    "find": "`find` at `balanced`, 100,000 short rows",
}


def time_checks(folder, scratch):
    data = sets.load(folder, "sst2", PASSING_ROWS, split="train")
    check_names, spent = fit_steps.check_names, []

    def timed_check(*arguments):
        model, seconds = clocked(check_names, *arguments)
        spent.append(seconds)
        return model

    with mock.patch.object(fit_steps, "check_names", timed_check):
        seconds = timed(data.estimator(cache=False).fit_predictor, data.texts)
    return seconds, None, f"the checks add {sum(spent) / (seconds - sum(spent)):.0%}"


def time_default(folder, scratch):
    data = sets.load(folder, "tweet_sentiment")
    command = [*SORTAL, "classify", *(f"--label={name}" for name in data.names), "--no-cache"]

    def run(**environment):
        few = write_texts(scratch / "few.jsonl", data.texts[:3])
        measure(*command, few, "--teacher=local", **environment)  # which builds the graphs
        return measure(*command, write_texts(scratch / "rows.jsonl", data.texts), **environment)

    with last_release() as released:
        then, now = run(PYTHONPATH=released), run()
    return now.seconds, now.megabytes, f"{now.seconds / then.seconds:.2f}x the last release's time"


def time_find(folder, scratch):
    task = rare.load(folder, "banking77")
    texts = [f"{task.texts[at % len(task.texts)]} Ref {at}" for at in range(SEARCHED_ROWS)]
    rows = write_texts(scratch / "rows.jsonl", texts)
    flags = ["--speed=balanced", "--no-cache", "--budget=500", "-o", scratch / "found.csv"]
    run = measure(*SORTAL, "find", task.criterion, rows, *flags)
    return run.seconds, run.megabytes, "500 rows judged"


def main():
    parser = sets.parser(__doc__)
    parser.add_argument("names", nargs="*", default=[*RUNS])
    given = parser.parse_args()
    timers = {"checks": time_checks, "default": time_default, "find": time_find}
    for name in given.names:
        with scratch_folder() as scratch:
            seconds, megabytes, remark = timers[name](given.data, scratch)
        row = {"run": RUNS[name], "seconds": seconds, "peak MB": megabytes and round(megabytes)}
        publish_some("judge_cost", [row | {"": remark}], [*RUNS.values()])


if __name__ == "__main__":
    main()
