"""What runs of the shipped machines need in order to go on, if an earlier release stored them.

A module has the name of its machine, and a function `migrate(stored: Stored) -> None`. It is called
for a snapshot of version 1, which both 0.1 and 0.2 wrote: first the parent's, and then that of each
child machine that the parent's migration has kept. Users' copies of a machine are left alone.
"""
