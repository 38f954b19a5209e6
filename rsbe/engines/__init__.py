"""What an analysis asks of an engine, and the engine for one process. `rsbe.spark` is the other."""
