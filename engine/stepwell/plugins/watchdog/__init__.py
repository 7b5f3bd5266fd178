"""The watchdog's statistics. These plugins count and estimate; machines decide."""
