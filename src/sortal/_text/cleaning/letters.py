"""The parts of a letter or e-mail that are known by their form."""

import re


def _compile(expression: str) -> re.Pattern[str]:
    return re.compile(expression, re.IGNORECASE)


_LONGEST_PART = 250  # no greeting or attribution is longer
_GREETING = _compile(
    r"(hi|hello|hey|dear|greetings|good (morning|afternoon|evening|day)|hallo|bonjour|hola)"
    r"(( [\w.'/-]+){0,2}[.!:]?|( [\w.'/-]+){0,4},)|to whom it may concern[,:]?"
)
_SIGN_OFF = _compile(
    r"((many )?thanks( again| in advance| a lot)?|thank you( in advance| very much)?|cheers|best"
    r"|all the best|best wishes|(thanks (and|&) )?((best|kind|warm) )?regards"
    r"|(yours )?(sincerely|faithfully|truly)|mit freundlichen grüßen|viele grüße|cordialement"
    r"|saludos)([,.!]?|,(?-i:( [A-Z][\w.'-]*){1,3}))"
)
_FOOTER = _compile(r"sent from my \w+( \w+){0,3}\.?|get outlook for \w+")
_ATTRIBUTION = _compile(r"on .*\bwrote:|am .*\bschrieb\b.*:|le .*\ba écrit ?:|el .*\bescribió:")
_EARLIER_MESSAGE = _compile(r"-+ ?(original message|ursprüngliche nachricht) ?-+")
_SENDER = _compile(r"(from|von|de) ?: .*")
_SENT = _compile(r"(sent|gesendet|envoyé) ?: .*")
_SIGNATURE_WORDS = 6  # after a sign-off, a longer line is a postscript
# No name, title or address has these, so a line that does is part of the message.
_SAYS_SOMETHING = _compile(
    r"[?!]|\b(i|me|my|we|you|your|it|is|are|was|not|please|pls|ps|p\.s|still|now|need|want"
    r"|urgent|asap|cancel|refund|broken|why|how|when|where)\b(?![.@-]\w)"
)
_IN_TITLES = {"of", "and", "for", "the", "at", "de", "van", "von", "der"}
# Models find their lessons by the cleaned text, so each goes on with the rules it was fitted with.
FIRST_RULES = 1  # under these, every short line after a sign-off was a signature
RULES = 2


def strip_letter_parts(text: str, rules: int) -> str:
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    unquoted = _drop_quotes(lines) or lines
    return "\n".join(_drop_greetings(unquoted, rules) or lines)


def _matches(pattern: re.Pattern[str], line: str) -> bool:
    return len(line) <= _LONGEST_PART and bool(pattern.fullmatch(line))


def _drop_quotes(lines: list[str]) -> list[str]:
    """A mail program announces its quote, or puts it last. Any other, the writer chose to cite."""
    kept: list[str] = []
    cited: list[str] = []
    announced = False
    for at, line in enumerate(lines):
        following = lines[at + 1] if at + 1 < len(lines) else ""
        if line.startswith(">"):
            quoted = line.lstrip("> ")
            if quoted and not announced:
                cited.append(quoted)
            continue
        if line == "wrote:" and kept and _matches(_ATTRIBUTION, f"{kept[-1]} {line}"):
            line = f"{kept.pop()} {line}"
        if _matches(_ATTRIBUTION, line) and following.startswith(">"):
            announced = True
            continue  # the reply may come below the quote
        is_header = _matches(_SENDER, line) and _matches(_SENT, following)
        if is_header or _matches(_ATTRIBUTION, line) or _matches(_EARLIER_MESSAGE, line):
            break
        is_reply = line != "--" and not _matches(_SIGN_OFF, line) and not _matches(_FOOTER, line)
        if is_reply:
            kept += cited
        kept.append(line)
        cited = []
    return kept


def _is_signature(line: str, rules: int) -> bool:
    """To keep a signature costs little, and to drop a request costs the text its meaning."""
    words = line.split()
    if len(words) > _SIGNATURE_WORDS:
        return False
    if rules == FIRST_RULES:
        return True
    # Names and titles are capitalised, but for a word such as the second of "Front desk".
    plain = [x for x in words if x.rstrip(".,").isalpha() and not x[0].isupper()]
    is_prose = len(set(plain) - _IN_TITLES) > 1 or (bool(plain) and not line.isascii())
    return not is_prose and not _SAYS_SOMETHING.search(line)


def _is_greeting(line: str, rules: int) -> bool:
    says_more = rules != FIRST_RULES and _SAYS_SOMETHING.search(line.rstrip("!"))
    return _matches(_GREETING, line) and (not says_more or line.lower().startswith("to whom"))


def _drop_greetings(lines: list[str], rules: int) -> list[str]:
    if lines and _is_greeting(lines[0], rules):
        lines = lines[1:]
    kept: list[str] = []
    signed = False
    for line in lines:
        if kept and line == "--":
            break
        if kept and _matches(_SIGN_OFF, line):
            signed = True
        elif not (_matches(_FOOTER, line) or (signed and _is_signature(line, rules))):
            kept.append(line)
    return kept
