"""The tokeniser. For `cgem_patching` too; not public."""

import re
import unicodedata
from functools import cache

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # Chinese and Japanese


@cache
def _token(with_marks: bool) -> re.Pattern[str]:
    """Python's \\w lacks the combining marks, without which a word of Hindi or Thai falls apart."""
    signs = map(chr, range(0x300, 0x20000) if with_marks else ())
    marks = "".join(sign for sign in signs if unicodedata.category(sign)[0] == "M")
    letter = rf"[^\W{_UNSPACED}]"
    return re.compile(rf"[{_UNSPACED}]|{letter}(?:{letter}|[{marks}\u200c\u200d])*|[^\w\s,.]")


def tokens(text: str) -> list[str]:
    """Words and signs, without regard to case. Scripts without spaces count by the character."""
    return _token(not text.isascii()).findall(unicodedata.normalize("NFKC", text).casefold())
