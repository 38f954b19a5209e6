"""The papers' corpora, comparison systems and experiments. Not part of the wheel."""
