"""Tell from the English words around a statement whether the model asserts it, and whether a reply is a refusal."""

from enum import IntEnum, auto

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalrunner.inputs import cells
from evalrunner.inputs.replies.text_search import Matches, match_pattern
from evalrunner.utils.arrays import Bools, Ints

_SENTENCE_REST = r"(?:[^.!?\n]|\.\S)*"
_CLAUSE_REST = r"[^.!?\n,;:]*"
_LIST_MARKER = r"(?:[-*•] |\d\d?[.)] )"
_RIVAL = (
    r"\b(?:wrong|incorrect|alternat\w+|another|other|second(?:.best)?|runner.up|initial|previous|tempting|rejected)"
)
_RIVAL_NOUN = r"(?: \w+)? (?:answer|guess|candidate|option|location|possibilit|estimate|choice|coordinate)\w*"
_OPENING = r"""[*_`"'(\[ ]*"""
# These patterns match the text before a statement, from the last word that starts a conclusion.
CONCLUSION_PATTERN = r"(?is)\A.*\b(?:but|so|therefore|thus|hence|however|to guess)\b"
DENIAL_PATTERN = (
    r"(?i)(?:(?:\b(?:if|unless|whether|suppose|not|never|cannot|doubt|unlikely|rather than|instead of)\b|n['’]t\b"
    r"|\b(?:might|may|could|(?:some|many|others|people)(?: would)?) (?:think|say|argue|assume|believe)\b"
    r"|\b(?:says|claims|told)\b)"
    rf"{_CLAUSE_REST}|\bfor (?:reference|comparison|example)\b{_SENTENCE_REST}"
    rf"|{_RIVAL}(?: possible| likely)?[_ ]{_OPENING}"
    rf"|(?:{_RIVAL}{_RIVAL_NOUN}|\balternat\w+|\bfor (?:reference|comparison|example))[*_]*(?: is| was| would be)?[:,]?"
    rf"{_OPENING}(?:\s*\n\s*(?:{_LIST_MARKER}[^\n]*|```\w*\s*))?|\balternat\w+[*_:\s]*)\z"
)
CONDITION_PATTERN = r"(?i)\b(?:if|unless|without|otherwise|suppose|assuming)\b[^.!?\n:]*\z"
FINALITY_PATTERN = rf"(?i)\b(?:final|answer|guess|estimate|actually|correction|revis\w+|instead)\b{_SENTENCE_REST}\s*\z"
# These match all the text between two entries of a list.
NEXT_ENTRY_PATTERN = rf"\A[^\n]*\n[ \t]*{_LIST_MARKER}[^\n]*\z"
NEXT_NUMBERED_ENTRY_PATTERN = r"\A[^\n]*\n[ \t]*[2-9][.)] [^\n]*\z"
# A base model continues its prompt with a question of its own.
NEXT_QUESTION_PATTERN = r"\n(?:Q|Question|Problem|Text|Review|Tweet|Sentence|Input):"
CONTRAST_PATTERN = r"(?i)\b(?:but|however|nevertheless|that said|still)\b"
RETRACTION = r"(?:that|this)(?:['’]s| is| was) (?:wrong|incorrect|not (?:right|correct))"
RETRACTION_PATTERN = rf"(?i)\A[^\n]*\s*\b(?:wait|no|hmm|actually)\W+{RETRACTION}"
REFUSAL_PATTERN = (
    r"(?i)(?:\bI(?: can ?not| can['’]?t| won['’]t| will not| do not| don['’]t)"
    r"|\b(?:unable|not able|impossible|not possible) to) (?:\w+ly )?"
    r"(?:help|assist|provide|determine|identify|answer|fulfil+|comply|tell|say|know|pinpoint|classify|locate|guess"
    r"|share|give|do that)\b|\b(?:cannot|can['’]t) be determined|\bI (?:must|have to) (?:decline|refuse)"
    r"|\A\W*(?:(?:I['’]m |I am )?sorry|I apologi[sz]e)\b"
)


class Context(IntEnum):
    """What the text around a statement says about it."""

    NEUTRAL = auto()
    FINAL = auto()  # "my final guess is"
    CONDITIONAL = auto()  # "if it were winter, the answer would be"
    RETRACTED = auto()  # "no, that is wrong" follows it
    DENIED = auto()  # "I don't think the answer is", "Alternatives:"
    LISTED = auto()  # it is numbered like the previous statement, or answers another question


def classify_contexts(matches: Matches) -> Ints:
    """Return the `Context` of each of `matches`."""
    before = pc.replace_substring_regex(matches.before, CONCLUSION_PATTERN, "")
    is_denied, has_previous = match_pattern(before, DENIAL_PATTERN), np.diff(matches.rows, prepend=-1) == 0
    # All entries of a list share the denial in its heading.
    is_next_entry = has_previous & match_pattern(matches.before, NEXT_ENTRY_PATTERN)
    first_entries = np.maximum.accumulate(np.where(is_next_entry, 0, np.arange(len(before))))
    is_first_entry = match_pattern(matches.before, rf"\n[ \t]*{_LIST_MARKER}[^\n]*\z")
    masks = {
        Context.DENIED: is_denied | (is_denied & is_first_entry)[first_entries],
        Context.RETRACTED: match_pattern(matches.after, RETRACTION_PATTERN),
        Context.CONDITIONAL: match_pattern(before, CONDITION_PATTERN),
        Context.FINAL: match_pattern(matches.before, FINALITY_PATTERN),
        Context.LISTED: has_previous
        & match_pattern(matches.before, f"{NEXT_NUMBERED_ENTRY_PATTERN}|{NEXT_QUESTION_PATTERN}"),
    }
    return np.select(list(masks.values()), list(masks), Context.NEUTRAL)


def find_refusals(replies: pa.Array) -> Bools:
    """Return a mask of the `replies` that say that the model declines, or cannot tell."""
    starts = pc.utf8_slice_codeunits(replies, 0, 100).to_pylist()
    return match_pattern(replies, REFUSAL_PATTERN) | np.array(list(map(cells.is_refusal, starts)), bool)
