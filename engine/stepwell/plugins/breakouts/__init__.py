"""The sums behind break-outs: which to choose, and whether they help at all."""
