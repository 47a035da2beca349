"""Colors as people paste them: hex codes or rgb(), in lines or lists, with or without names."""

import colorsys
import re
from collections.abc import Iterator

from ..core.errors import InputError

Color = tuple[int, ...]  # red, green, blue and alpha
Swatch = tuple[Color, str]

_WORD = re.compile(r"(?:rgb|hsl)a?\([^()]*\)|#?\w+", re.IGNORECASE)
_HEX = re.compile(r"(?:#|0x)?((?:[0-9a-f]{3,4}){1,2})", re.IGNORECASE)
# Hex digits that read as a word or as the number of a shade.
_NAME_LIKE = re.compile(r"[A-F][a-f]+|[1-9][05]0")
_PUNCTUATION = " \t,;:=|/-–—\"'“”[]{}"


def parse_hex(code: str) -> Color:
    """A code of 3, 4, 6 or 8 hex digits, with or without "#", or a CSS rgb() or hsl() color."""
    code = code.strip()
    if (found := _HEX.fullmatch(code)) and len(digits := found[1]) != 7:
        digits = "".join(digit * 2 for digit in digits) if len(digits) < 6 else digits
        return tuple(bytes.fromhex(digits.ljust(8, "f")))
    if code.lower().startswith(("rgb", "hsl")) and (color := _parse_function(code.lower())):
        return color
    raise _not_a_color(code)


def _not_a_color(text: str) -> InputError:
    return InputError(f"“{text[:40]}” is not a color. Write hex codes of 3, 6 or 8 digits, such as #2a9d8f.")


def _parse_function(code: str) -> Color | None:
    words = re.split(r"[\s,/]+", code.partition("(")[2].strip(" )"))
    is_rgb = code.startswith("rgb")
    tops = (255, 255, 255, 1) if is_rgb else (360, 100, 100, 1)
    try:
        parts = [
            float(word[:-1]) / 100 if word.endswith("%") else float(word.removesuffix("deg")) / top
            for word, top in zip(words, tops[: max(3, len(words))], strict=True)
        ]
    except ValueError:
        return None
    if not all(0 <= part <= 1 for part in parts):
        return None
    if not is_rgb:
        parts[:3] = colorsys.hls_to_rgb(parts[0], parts[2], parts[1])
    return tuple(round(255 * part) for part in (*parts, 1)[:4])


def parse_colors(text: str) -> Iterator[Swatch]:
    """Each color in `text` with its name. A mistyped code is an error, never a name or a dropped color."""
    is_first, lines = True, [line for line in re.sub(r"https?://\S*/", "", text).splitlines() if line.strip()]
    names, values = lines[::2], [line.strip() for line in lines[1::2]]
    # Text copied from a brand guide has each name on the line above its code.
    if (
        len(names) == len(values) > 1
        and all(value.startswith("#") and _HEX.fullmatch(value) for value in values)
        and not any("#" in name or _codes(list(_WORD.finditer(name)), name) for name in names)
    ):
        lines = [f"{name} {value}" for name, value in zip(names, values, strict=True)]
    for line in lines:
        words = list(_WORD.finditer(line))
        if not words or (line.lstrip().startswith(("//", "# ")) and not _codes(words, line)):
            continue
        codes = _codes(words, line)
        if codes:
            yield from zip([parse_hex(code[0]) for code in codes], _names(codes, line), strict=True)
        elif not is_first or any(_resembles_code(word[0]) for word in words):  # the first may be a title
            raise _not_a_color(line.strip())
        is_first = False


def _resembles_code(word: str) -> bool:
    digits = len(re.findall("[0-9a-fA-F]", word))
    return 5 <= len(word) <= 9 and digits >= max(4, len(word) - 2) and bool(re.search("[0-9]|^[fF]{4}", word))


def _codes(words: list[re.Match[str]], line: str) -> list[re.Match[str]]:
    """Which words are colors. "Gray 100" and "Facade" are names when a surer code is on their line."""
    texts = [word[0].lower() for word in words]
    if len(texts) in (3, 4) and all(
        re.fullmatch(r"0|[1-9][0-9]{0,2}", text) and int(text) < 256 for text in texts
    ):
        raise InputError(
            f"“{line.strip()[:40]}” could be hex codes or one color. Add # to each, or write rgb(…)."
        )
    marked = [text.startswith(("#", "0x")) or "(" in text for text in texts]
    likely = [mark or _resembles_code(text) for mark, text in zip(marked, texts, strict=True)]
    valid = [bool(_HEX.fullmatch(text)) and len(text) in (3, 6, 8) for text in texts]
    if all(map(max, marked, valid)):
        is_name = [_NAME_LIKE.fullmatch(word[0]) is not None for word in words]
        has_one_name = len(words) == 2 and any(map(min, likely, is_name[::-1]))
        chosen = likely if has_one_name else [True] * len(words)
    elif any(marked):
        chosen = list(map(max, marked, map(min, likely, valid)))
    else:
        long = [fits and len(text) > 3 for fits, text in zip(valid, texts, strict=True)]
        chosen = likely if any(likely) else long if any(long) else valid
    return [word for word, keep in zip(words, chosen, strict=True) if keep]


def _names(codes: list[re.Match[str]], line: str) -> list[str]:
    edges = [0, *(edge for code in codes for edge in code.span()), len(line)]
    gaps = [line[start:stop] for start, stop in zip(edges[::2], edges[1::2], strict=True)]
    # In a list, a name belongs to the code on its side of the comma.
    halves = [re.split(r"[,;|]", gap, maxsplit=1) for gap in gaps[1:-1]]
    names_lead = bool(_tidy(gaps[0]))
    pairs = [half if len(half) == 2 else ["", *half] if names_lead else [*half, ""] for half in halves]
    if len(codes) > 1 and not names_lead and _tidy(gaps[-1]) and re.match(r"\s*[,;|]", gaps[-1]):
        pairs = [[gap, ""] for gap in gaps[1:-1]]
    before, after = [gaps[0], *(pair[1] for pair in pairs)], [*(pair[0] for pair in pairs), gaps[-1]]
    return [_tidy(first) or _tidy(second) for first, second in zip(before, after, strict=True)]


def _tidy(name: str) -> str:
    name = name.strip(_PUNCTUATION)
    if name.startswith("(") and name.endswith(")"):
        return name[1:-1]
    return name.removesuffix("(").lstrip(")#").strip(_PUNCTUATION)
