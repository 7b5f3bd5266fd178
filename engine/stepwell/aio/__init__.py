"""Drive a run from asyncio: timers fire by themselves, and states run activities."""

from stepwell.aio.activities import Activity, Visit, current_visit
from stepwell.aio.driver import Driver

__all__ = ["Activity", "Driver", "Visit", "current_visit"]
