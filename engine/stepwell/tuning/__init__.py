"""Retuning: compare tunings on recordings, search for a better one, and write it down."""
