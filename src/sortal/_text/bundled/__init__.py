"""Texts that come with Sortal. They are model-written."""

from importlib import resources


def read_lines(name: str) -> list[str]:
    return (resources.files(__name__) / name).read_text("utf-8").splitlines()


def background_texts() -> list[str]:
    return read_lines("background.txt")


def everyday_topics() -> list[str]:
    return read_lines("topics.txt")


def opinions() -> list[list[str]]:
    """In threes that differ in little but their sentiment: positive, negative and neutral."""
    return [line.split(" | ") for line in read_lines("opinions.txt")]


def sample_remarks() -> dict[str, list[str]]:
    """Short texts by their kind: "praise", "blame", "non-answer", and those with a "subject"."""
    samples: dict[str, list[str]] = {}
    for line in read_lines("remarks.txt"):
        kind, texts = line.split(": ", 1)
        samples.setdefault(kind, []).extend(texts.split(" | "))
    return samples
