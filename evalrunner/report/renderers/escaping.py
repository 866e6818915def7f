"""Escapes arbitrary text, so that pdflatex prints it as written."""

import hashlib
import re
import unicodedata
from functools import lru_cache

from evalrunner.report.plain_text import replace_control_characters

REPLACEMENTS = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\textasciigrave{}",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "–": "--",
    "—": "---",
    "‘": "`",
    "’": "'",
    "“": "``",
    "”": "''",
    "…": r"\ldots{}",
    "†": r"\dag{}",
    "‡": r"\ddag{}",
}
# Each entry is a character followed by its math-mode command. No command needs a package.
MATH_SYMBOLS = r"""
    −- ′' ≤\leq ≥\geq ≠\neq ≈\approx ∼\sim ≡\equiv ∞\infty ∑\sum ∏\prod √\surd ∂\partial ∇\nabla ∈\in ∉\notin
    ⊂\subset ⊆\subseteq ⊃\supset ∪\cup ∩\cap ∅\emptyset ∧\wedge ∨\vee ∀\forall ∃\exists ⊕\oplus ⊗\otimes ∘\circ
    ∗\ast ⋆\star ⋅\cdot ℓ\ell △\bigtriangleup ▽\bigtriangledown ∆\Delta ←\leftarrow →\rightarrow ↑\uparrow
    ↓\downarrow ↔\leftrightarrow ↕\updownarrow ⇐\Leftarrow ⇒\Rightarrow ⇑\Uparrow ⇓\Downarrow ⇔\Leftrightarrow
    ↗\nearrow ↘\searrow ↙\swarrow ↖\nwarrow ↦\mapsto ⟵\longleftarrow ⟶\longrightarrow ⟷\longleftrightarrow
    ⟹\Longrightarrow ⇌\rightleftharpoons ↩\hookleftarrow ↪\hookrightarrow
"""
GREEK_LETTERS = r"""
    α\alpha β\beta γ\gamma δ\delta ε\varepsilon ϵ\epsilon ζ\zeta η\eta θ\theta ϑ\vartheta ι\iota κ\kappa λ\lambda
    μ\mu ν\nu ξ\xi οo π\pi ρ\rho σ\sigma ς\varsigma τ\tau υ\upsilon φ\varphi ϕ\phi χ\chi ψ\psi ω\omega Γ\Gamma
    Δ\Delta Θ\Theta Λ\Lambda Ξ\Xi Π\Pi Σ\Sigma Υ\Upsilon Φ\Phi Ψ\Psi Ω\Omega
"""
GREEK_REPLACEMENTS = {entry[0]: f"${entry[1:]}$" for entry in GREEK_LETTERS.split()}
GREEK_REPLACEMENTS |= dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧ", "ABEZHIKMNOPTX", strict=True))
REPLACEMENTS |= GREEK_REPLACEMENTS | {entry[0]: f"${entry[1:]}$" for entry in MATH_SYMBOLS.split()}
REPLACEMENTS |= {character: rf"\textsuperscript{{{digit}}}" for digit, character in enumerate("⁰¹²³⁴⁵⁶⁷⁸⁹")}
REPLACEMENTS |= {character: rf"\textsubscript{{{digit}}}" for digit, character in enumerate("₀₁₂₃₄₅₆₇₈₉")}
REPLACEMENTS |= {"ș": r"\c{s}", "Ș": r"\c{S}", "ț": r"\c{t}", "Ț": r"\c{T}", "ʻ": "`", "ʼ": "'"}
TRANSLATION_TABLE = str.maketrans(REPLACEMENTS)

# pdflatex supports Latin-1 and, except for a few letters, Latin Extended-A.
_UNSUPPORTED = f"(?:[^ -ſ{re.escape(''.join(REPLACEMENTS))}]|[ĦħĸĿŀŉŦŧſ])"
_GREEK = "".join(GREEK_REPLACEMENTS)
# A match includes adjacent Greek letters, so that a Greek word with an accent is not split between two fonts.
UNSUPPORTED_TEXT_PATTERN = re.compile(f"[{_GREEK}]*{_UNSUPPORTED}(?:[{_GREEK} ]*{_UNSUPPORTED})*[{_GREEK}]*")
SAFE_TEXT_PATTERN = re.compile(r"[A-Za-z0-9 .()]*")  # the fast path, which most cells take
LIGATURE_PATTERN = re.compile(r"([-',])(?=\1)")


class LatexEscaper:
    r"""A callable that escapes text for LaTeX. Text that pdflatex has no font for becomes a reference to an image.

    Attributes:
        text_images: The text of each image that has been referenced so far, by file name.

    Example:
        >>> print(LatexEscaper()("50% of a_b"))
        50\% of a\_b
    """

    def __init__(self) -> None:
        self.text_images: dict[str, str] = {}

    def __call__(self, value: object) -> str:
        """Return the LaTeX source that prints `str(value)`."""
        text = str(value)
        if SAFE_TEXT_PATTERN.fullmatch(text):
            return text
        text = unicodedata.normalize("NFC", replace_control_characters(text))
        parts, start = [], 0
        for match in UNSUPPORTED_TEXT_PATTERN.finditer(text):
            parts += [_escape_supported_text(text[start : match.start()]), self._register_image(match[0])]
            start = match.end()
        return "".join([*parts, _escape_supported_text(text[start:])])

    def _register_image(self, text: str) -> str:
        """Add `text` to `text_images`. Return the command that prints its image or, without one, its code points."""
        file_name = f"text-{hashlib.sha256(text.encode()).hexdigest()[:12]}.pdf"
        self.text_images[file_name] = text
        code_points = " ".join(f"U+{ord(character):04X}" for character in text)
        return rf"\evalrunnertext{{{file_name}}}{{{code_points}}}"


@lru_cache(4096)
def _escape_supported_text(text: str) -> str:
    # "{}" prevents a ligature. NUL is its placeholder until the braces of `text` have been escaped.
    return LIGATURE_PATTERN.sub("\\1\0", text).translate(TRANSLATION_TABLE).replace("\0", "{}")
