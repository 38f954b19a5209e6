"""Plain torch modules that read like the papers: the reference for every fast path."""
