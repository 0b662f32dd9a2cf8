"""How the page names the options in the library's messages."""

from typing import Any

from sortal._io.messages import Command, Message, Option, Wording

# The options that the page has a control for, by keyword and value. None is any value.
_CONTROLS: dict[tuple[str, object], str] = {
    ("sheet", None): "“Sheet”",
    ("encoding", None): "“Encoding”",
    ("header_row", None): "“Header row”",
    ("header_row", 0): "“Header row: No header”",
    ("header_row", 1): "“Header row: Row 1”",
    ("date_order", "dmy"): "“Dates: Day first”",
    ("date_order", "mdy"): "“Dates: Month first”",
    ("encoder", "multilingual"): "“Not in English”, in Question settings",
    ("matches", None): "“Whole answers”",
    ("outcome", None): "“Outcome”",
}


class PageWording(Wording):
    def option(self, option: Option) -> str:
        return _CONTROLS.get((option.name, option.value)) or option.name.replace("_", " ")

    def key(self, key: Option) -> str:
        return self.option(key)

    def command(self, command: Command) -> str:
        return f"sortal {command.name}"

    def offers(self, named: Option | Command) -> bool:
        return isinstance(named, Option) and (named.name, named.value) in _CONTROLS


def put_in_words(content: Any) -> Any:
    """A reply for the page, with each message in it worded for the page."""
    if isinstance(content, Message):
        return PageWording().say(content)
    if isinstance(content, dict):
        return {name: put_in_words(value) for name, value in content.items()}
    if isinstance(content, list):
        return [put_in_words(item) for item in content]
    return content
