"""What `compare` and `sweep` share: recordings, and what a machine makes of them in figures."""
