"""What the `doubt` machine measures with."""
