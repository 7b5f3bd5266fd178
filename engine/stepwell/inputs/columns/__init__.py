"""Which column holds what, and whether its values are what they are taken for."""
