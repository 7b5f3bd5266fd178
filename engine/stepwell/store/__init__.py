"""Runs that outlive their process, in a SQLite file."""

from stepwell.store.database import StoreError
from stepwell.store.durable import DurableRun
from stepwell.store.runs import Store, read_journal

__all__ = ["DurableRun", "Store", "StoreError", "read_journal"]
