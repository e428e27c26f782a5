"""Other people's text, made safe to print."""

from __future__ import annotations

import unicodedata

# Controls, invisible formatting (which holds the marks that reverse text), lone surrogates, and line separators.
_ACTING = frozenset({"Cc", "Cf", "Cs", "Zl", "Zp"})


def as_text(text: str) -> str:
    r"""Return `text` as one line that a terminal shows and does not obey.

    Escape codes, newlines and the marks that reverse text are spelled out, as ``\x1b``, ``\n`` and ``\u202e``.
    Everything else is left alone, so text that has been through once does not change again.
    """
    return "".join(ascii(char)[1:-1] if unicodedata.category(char) in _ACTING else char for char in text)


def shortened(text: str, longest: int) -> str:
    """Without its middle, if it is too long: how it ends often matters most."""
    if (extra := len(text) - longest) <= 0:
        return text
    return f"{text[: longest // 2]}\n[{extra:,} characters left out]\n{text[-longest // 2 :]}"
