"""Split a review into its first sentence, middle and last sentence."""

import sentencex

# Only the ends are searched for boundaries: the splitter is quadratic on some long texts.
_WINDOW = 2_000


def three_parts(text: str) -> tuple[str, str, str]:
    """Three strings that add up to `text`. One sentence is a first; two are a first and a last."""
    skipped = max(len(text) - 2 * _WINDOW, 0)
    ends = text[:_WINDOW] + text[-_WINDOW:] if skipped else text
    sentences = sentencex.segment("en", ends)
    if len(sentences) < 2:
        return text, "", ""
    first_end, last_start = len(sentences[0]), len(ends) - len(sentences[-1])
    if skipped:
        first_end += skipped * (first_end > _WINDOW)
        last_start += skipped * (last_start > _WINDOW)
    return text[:first_end], text[first_end:last_start], text[last_start:]
