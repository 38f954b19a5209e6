"""What input may hold. docs/input-output.md states the same figures."""

RECORD_CHARACTERS = 16_000_000
WRAPPED_JSON_CHARACTERS = 500_000_000
NESTING = 100
COLUMNS = 2_000
MALFORMED_SHARE = 0.01
EMPTY_ROWS_IN_A_RUN = 2_000_000
WORKBOOK_BYTES = 1_000_000_000


def expanded_bytes(packed_bytes: int) -> int:
    """Reviews pack to about a quarter of their size, and a decompression bomb to a thousandth."""
    return max(200_000_000, 100 * packed_bytes)


def check(what: str, amount: int, limit: int) -> None:
    if amount > limit:
        raise ValueError(f"{what} is past the limit of {limit:,}")
