"""The parts of a letter or e-mail that are known by their form."""

import re


def _pattern(expression: str) -> re.Pattern[str]:
    return re.compile(expression, re.IGNORECASE)


_LONGEST_PART = 250  # no greeting or attribution is longer
_GREETING = _pattern(
    r"(hi|hello|hey|dear|greetings|good (morning|afternoon|evening|day)|hallo|bonjour|hola)"
    r"(( [\w.'/-]+){0,2}[.!:]?|( [\w.'/-]+){0,4},)|to whom it may concern[,:]?"
)
_SIGN_OFF = _pattern(
    r"((many )?thanks( again| in advance| a lot)?|thank you( in advance| very much)?|cheers|best"
    r"|all the best|best wishes|(thanks (and|&) )?((best|kind|warm) )?regards"
    r"|(yours )?(sincerely|faithfully|truly)|mit freundlichen grüßen|viele grüße|cordialement"
    r"|saludos)([,.!]?|,(?-i:( [A-Z][\w.'-]*){1,3}))"
)
_FOOTER = _pattern(r"sent from my \w+( \w+){0,3}\.?|get outlook for \w+")
_ATTRIBUTION = _pattern(r"on .*\bwrote:|am .*\bschrieb\b.*:|le .*\ba écrit ?:|el .*\bescribió:")
_EARLIER_MESSAGE = _pattern(r"-+ ?(original message|ursprüngliche nachricht) ?-+")
_SENDER, _SENT = _pattern(r"(from|von|de) ?: .*"), _pattern(r"(sent|gesendet|envoyé) ?: .*")
_SIGNATURE_WORDS = 6  # after a sign-off, a longer line is a postscript


def without_letter_parts(text: str) -> str:
    lines = [line for each in text.splitlines() if (line := each.strip())]
    return "\n".join(_without_greetings(_without_quotes(lines) or lines) or lines)


def _is(pattern: re.Pattern[str], line: str) -> bool:
    return len(line) <= _LONGEST_PART and bool(pattern.fullmatch(line))


def _without_quotes(lines: list[str]) -> list[str]:
    """A mail program announces its quote, or puts it last. Any other, the writer chose to cite."""
    kept: list[str] = []
    cited: list[str] = []
    announced = False
    for at, line in enumerate(lines):
        following = lines[at + 1] if at + 1 < len(lines) else ""
        if line.startswith(">"):
            cited += [] if announced else filter(None, [line.lstrip("> ")])
            continue
        if line == "wrote:" and kept and _is(_ATTRIBUTION, f"{kept[-1]} {line}"):
            line = f"{kept.pop()} {line}"
        if _is(_ATTRIBUTION, line) and following.startswith(">"):
            announced = True
            continue  # the reply may come below the quote
        is_header = _is(_SENDER, line) and _is(_SENT, following)
        if is_header or _is(_ATTRIBUTION, line) or _is(_EARLIER_MESSAGE, line):
            break
        is_reply = line != "--" and not _is(_SIGN_OFF, line) and not _is(_FOOTER, line)
        kept += [*cited * is_reply, line]
        cited = []
    return kept


def _without_greetings(lines: list[str]) -> list[str]:
    kept: list[str] = []
    signed = False
    for line in lines[_is(_GREETING, lines[0]) :] if lines else []:
        if kept and line == "--":
            break
        if kept and _is(_SIGN_OFF, line):
            signed = True
        elif not (_is(_FOOTER, line) or (signed and len(line.split()) <= _SIGNATURE_WORDS)):
            kept.append(line)
    return kept
