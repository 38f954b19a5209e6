"""Strings to ragged arrays of token ids. No torch, no Spark."""

# The newest version of the rules in this package. A stored model or prepared folder keeps the one it was made with,
# so a change to the tokens of any text needs a new version. Version 2 sees through look-alike letters and padding.
TEXT_RULES = 2
