"""A user's text, written so that it stays text in Markdown and LaTeX."""

import re
import unicodedata

from portfolio.errors import printable

_LATEX = {
    **{special: f"\\{special}" for special in "#$%&_{}"},
    # Braced: a row must not start with [ or *, and -- or !` would join into one glyph.
    **{special: f"{{{special}}}" for special in "[]*`"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    **{letter: letter for letter in "ßøØæÆœŒłŁ£€"},
}
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)


def markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|~&$]", r"\\\g<0>", printable(text))


def latex(text: str) -> str:
    escaped = "".join(map(_latex_character, unicodedata.normalize("NFC", printable(text))))
    return re.sub(r"-(?=-)", "-{}", escaped)


def _latex_character(character: str) -> str:
    """One that pdfLaTeX's default fonts lack would stop it, so that is written as its code point."""
    if character in _LATEX:
        return _LATEX[character]
    if character.isascii():
        return character
    parts = unicodedata.normalize("NFD", character)
    letter, marks = parts[0], parts[1:]
    if letter.isascii() and marks in _ACCENTS:
        return f"\\{_ACCENTS[marks]}{{{letter}}}"
    return f"{{[U+{ord(character):04X}]}}"
