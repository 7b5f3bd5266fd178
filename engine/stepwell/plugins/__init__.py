"""The shipped plugins, one folder per domain. They use only what a user's plugin can."""
