"""Stage 4: a chart runs. docs/architecture.md follows an event through these modules."""
