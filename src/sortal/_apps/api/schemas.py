"""The bodies of requests and answers. No field names a file, a model or a URL."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

MAX_TEXTS = 1000  # of a request, so that none holds a thread for long
MAX_LABELS = 200  # likewise: each one's phrases have to be encoded

_TEXTS = ["Where is my parcel?", "I was charged twice."]
_LABELS = ["billing", "delivery"]

Name = Annotated[str, Field(min_length=1, max_length=200)]
Passage = Annotated[str, Field(max_length=2000)]


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")


def _for_example(**body: Any) -> ConfigDict:
    return ConfigDict(json_schema_extra={"examples": [body]})


class LabelFields(Strict):
    name: Name = Field(description="It is returned as it is written here.")
    description: Passage = Field("", description="What belongs under it, in a sentence.")
    keywords: list[Name] = Field([], max_length=50, description="Words that point to it.")
    examples: list[Passage] = Field([], max_length=20, description="Texts that have this label.")
    group: str = Field("", max_length=200, description="A broader heading that it comes under.")
    other: bool | None = Field(None, description="Whether it takes the texts that fit no label.")
    matches: list[Name] = Field(
        [], max_length=50, description='Whole answers, such as "n/a", that always get it.'
    )


class Texts(Strict):
    model_config = _for_example(texts=_TEXTS)

    texts: list[str | None] = Field(max_length=MAX_TEXTS, description="Each gets one result.")
    scores: bool = Field(False, description="Also return the score of every label.")
    min_confidence: float | None = Field(None, ge=0, le=1, description="Give no label below this.")


class TextsAndLabels(Texts):
    model_config = _for_example(texts=_TEXTS, labels=_LABELS)

    labels: list[Name | LabelFields] = Field(
        min_length=1, max_length=MAX_LABELS, description="Names, or objects as in a labels file."
    )


class Result(BaseModel):
    predicted: str | list[str] | None = Field(description="A label, or tags. Null for no text.")
    predicted_group: str | list[str | None] | None = Field(
        None, description="If labels have groups."
    )
    confidence: float | list[float] | None = Field(description="From 0 to 1, for each label given.")
    sentiment: list[str] | None = Field(None, description="For each tag, if the model gives it.")
    scores: dict[str, float | None] | None = Field(None, description="If they were asked for.")


class Answer(BaseModel):
    model_config = _for_example(
        results=[
            {"predicted": "delivery", "confidence": 0.9},
            {"predicted": "billing", "confidence": 0.8},
        ],
        notices=[],
        model=None,
    )

    results: list[Result] = Field(description="In the order of the texts.")
    notices: list[str] = Field(description="What the command would have printed as notes.")
    model: str | None = Field(description="The loaded model's fingerprint, if it answered.")


class Health(BaseModel):
    status: str = Field(description='Always "ok".')
    model: str | None = Field(description="The fingerprint of the model that is being served.")


class LabelVerdict(BaseModel):
    rows: int = Field(description="About how many of the fitted texts got it.")
    precision: float | None = Field(description="An estimate, if there is one.")
    recall: float | None = Field(description="Likewise.")
    evidence: str = Field(description="The names, or a person's, teacher's or judge's answers.")
    answers: int = Field(description="How many of those answers gave this label.")
    reliable: bool = Field(description="False if the label is in doubt.")


class Verdict(BaseModel):
    reliable: bool = Field(description="True only if it was checked, and nothing is in doubt.")
    message: str = Field(description="What was found, and what to do about it.")
    doubted: list[str] = Field(description="The labels that are in doubt, the worst first.")
    labels: dict[str, LabelVerdict] = Field(description="What is known of each label.")


class LoadedModel(BaseModel):
    model: str = Field(description="Its fingerprint.")
    kind: str = Field(description='"classifier" or "tagger".')
    labels: list[str] = Field(description="In the order of the scores.")
    verdict: Verdict = Field(description="How far to trust its answers on new texts.")


class ZeroShotParameters(BaseModel):
    candidate_labels: (
        Annotated[list[Name], Field(min_length=1, max_length=MAX_LABELS)] | Passage
    ) = Field(description="A list, or names joined by commas.")
    multi_label: bool | None = Field(None, description="Score each label on its own.")
    hypothesis_template: Passage | None = Field(None, description="With {} for the label.")


class ZeroShot(BaseModel):
    model_config = _for_example(inputs=_TEXTS[0], parameters={"candidate_labels": _LABELS})

    inputs: str | Annotated[list[str], Field(max_length=MAX_TEXTS)] = Field(
        description="A text, or several."
    )
    parameters: ZeroShotParameters = Field(description="The labels, and how to score them.")


class LabelScore(BaseModel):
    label: str = Field(description="One of the candidate labels.")
    score: float = Field(description="A text's scores add up to 1, unless `multi_label` is true.")


class Refusal(BaseModel):
    error: str = Field(description="The cause, and how to mend it.")


REFUSALS: dict[int | str, dict[str, Any]] = {
    status: {"model": Refusal, "description": meaning}
    for status, meaning in {
        400: "The body cannot be read.",
        401: "The token is missing or wrong.",
        403: "The Host or Origin is not allowed.",
        404: "No model is loaded.",
        413: "The body is too large.",
        422: "The request is malformed, or past a limit.",
        503: "The queue is full.",
    }.items()
}
