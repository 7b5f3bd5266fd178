"""Try a tuning on recordings before it goes live: what `compare` and `sweep` are made of."""
