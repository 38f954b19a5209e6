"""Every timing beside its peer. Not part of the wheel."""
