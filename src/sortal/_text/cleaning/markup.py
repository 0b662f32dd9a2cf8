"""HTML as the lines that a reader would see."""

import html
import re
from html.parser import HTMLParser

# Only real tags count, so that "a < b" and <sam@example.com> stay as they are.
_BLOCKS = "p|div|br|tr|li|ul|ol|table|blockquote|hr|pre|h[1-6]"
_TAG = re.compile(
    rf"</?({_BLOCKS}|html|body|head|span|font|td|a|b|i|u|strong|em|img|style|script)"
    r"(\s[^<>]*|/)?>",
    re.IGNORECASE,
)
_ENTITY = re.compile(r"&(#\d{1,7}|#x[0-9a-fA-F]{1,6}|[a-zA-Z]{2,8});")
_UNSEEN = {"script", "style", "title"}
_QUOTE_MARKS = re.compile("gmail_quote|yahoo_quoted")
_SIGNATURE_MARKS = re.compile("gmail_signature|moz-signature")


class _Lines(HTMLParser):
    """Marks quoted lines with ">", as plain e-mail does."""

    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self._unseen = False
        self._quote = ""  # the tag that began a quote
        self._depth = 0  # how many of those are open

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._unseen = tag in _UNSEEN
        classes = dict(attrs).get("class") or ""
        if not self._depth and (tag == "blockquote" or _QUOTE_MARKS.search(classes)):
            self._quote = tag
        elif _SIGNATURE_MARKS.search(classes) and not self._depth:
            self.parts.append("\n--\n")
        if tag == self._quote:
            self._depth += 1
        self._add_break(tag)

    def handle_endtag(self, tag: str) -> None:
        self._unseen = False
        if tag == self._quote:
            self._depth -= 1
        if not self._depth:
            self._quote = ""
        self._add_break(tag)

    def _add_break(self, tag: str) -> None:
        if re.fullmatch(_BLOCKS, tag) or tag == self._quote:
            self.parts.append("\n> " if self._depth else "\n")
        elif tag in ("td", "th"):
            self.parts.append(" ")

    def handle_data(self, data: str) -> None:
        if not self._unseen:
            self.parts.append(data.replace("\n", "\n> ") if self._depth else data)

    def parse_marked_section(self, i: int, report: bool = True) -> int:
        return self.parse_bogus_comment(i)  # as a browser does; the inherited one may raise


def strip_markup(text: str) -> str:
    if not _TAG.search(text):
        return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    lines = _Lines()
    # Not closed, as that takes quadratic time on broken markup. What is left over is text.
    lines.feed(re.sub(r"&#\d{8,}", "", text) + "\n")
    return "".join(lines.parts) + lines.rawdata
