"""Files and pipes as rows, under the names that a machine expects."""
