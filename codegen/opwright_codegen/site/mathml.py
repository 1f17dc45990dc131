"""LaTeX as MathML, which browsers draw by themselves."""

import re

from math_core import LatexError, LatexToMathML

_CONVERTER = LatexToMathML(
    fancy_error=False,
    allow_unreliable_rendering=True,
    macros={"substack": r"\begin{subarray}{c}#1\end{subarray}", "mbox": r"\text{#1}"},
)
# What GitHub draws, in words that the converter knows. GitHub numbers no equation unasked.
_SPELLINGS = [
    (r"\\(begin|end)\{split\}", r"\\\1{aligned}"),
    (r"\\(begin|end)\{(align|alignat|equation|gather|multline)\}", r"\\\1{\2*}"),
    (r"(?s)\A(?!.*\\begin\{\w+\*\})(.*\\tag\b.*)", r"\\begin{equation*}\1\n\\end{equation*}"),
    (r"(?s)\A(?!.*\\(?:begin|substack))(.*\\\\.*)", r"\\begin{gathered}\1\n\\end{gathered}"),
]
_TEXT = re.compile(r"(\\text\w*|\\mbox)\{([^{}]*)\}")


class FormulaError(Exception):
    pass


def mathml(latex: str, display: bool) -> str:
    latex = _TEXT.sub(_text, latex)
    for pattern, replacement in _SPELLINGS:
        latex = re.sub(pattern, replacement, latex)
    try:
        return _CONVERTER.convert_with_local_state(latex, displaystyle=display)
    except LatexError as error:
        raise FormulaError(re.sub(r"^\d+: |\.$", "", str(error))) from None


def _text(match: re.Match[str]) -> str:
    """GitHub's text may hold a formula, and an underscore."""
    parts = re.split(r"(?<!\\)\$", match[2])
    texts = [f"{match[1]}{{" + re.sub(r"(?<!\\)_", r"\\_", x) + "}" for x in parts[::2]]
    parts[::2] = texts
    return "{" + "".join(parts) + "}"
