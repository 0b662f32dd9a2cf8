"""What a search can say at its end: how many matches it found, and how many it may have missed."""

import math
from dataclasses import replace

from sortal._estimators.search import Search
from sortal._io.messages import Advice, Message, Option, counted
from sortal._model.matches import Found
from sortal._model.verdict import Verdict


def state_outcome(found: Found, search: Search, verdict: Verdict, *, has_budget: bool) -> Found:
    """`found` is among the texts that were searched, of which the teacher answered some."""
    pairs = list(zip(found.matches, found.decided_by, strict=True))
    marked, unmarked = pairs.count((True, "model")), pairs.count((False, "model"))
    # The search counted distinct texts. Rows that repeat one are taken to be missed alike.
    rows_a_text = max((marked + unmarked) / max(search.texts - len(search.answers), 1), 1)
    marked_texts = math.floor(marked / rows_a_text)
    most = min(math.ceil(rows_a_text * search.most_missed(marked_texts)), unmarked)
    least = min(max(search.at_least - sum(found.matches), 0), most)
    found = replace(found, missed=(least, most))

    asked = counted(len(search.answers), "text")
    if any(search.answers):
        confirmed = pairs.count((True, "teacher"))
        opening = f"Found {sum(found.matches):,}, of which the teacher confirmed {confirmed:,}."
    else:
        opening = f"The teacher found no match among the {asked} that it was asked about."
    promise = _state_promise(search, search.least_recall(marked_texts), has_budget=has_budget)
    return replace(found, message=Message(f"{opening} {_state_missed(found, verdict)}", promise))


def _state_missed(found: Found, verdict: Verdict) -> str:
    least, most = found.missed
    if not most:
        return "With 95% confidence, none was missed."
    recall = next(iter(verdict.labels.values())).recall if verdict.labels else None
    if not recall or not any(found.matches):
        return f"With 95% confidence, {least:,} to {most:,} were missed."
    likely = min(max(round(sum(found.matches) * (1 / recall - 1)), least), most)
    return f"Perhaps {likely:,} more were missed: with 95% confidence, {least:,} to {most:,}."


def _state_promise(search: Search, reached: float, *, has_budget: bool) -> Message:
    if search.recall is None:
        return Message()
    if not any(search.answers):
        return Message(" With no match, no recall can be promised.")
    wanted = f"{100 * search.recall:.4g}%"
    if reached >= search.recall or search.is_over:
        return Message(f" That is a recall of at least {wanted}.")
    advice = Advice("Raise ", Option("budget"), ", or leave it out.") if has_budget else ""
    return Message(
        f" The asking ended before a recall of {wanted} could be promised: it is at least "
        f"{math.floor(100 * reached)}%.",
        advice,
    )
