"""Design review: what changed between two versions of a machine, and a page about one."""
