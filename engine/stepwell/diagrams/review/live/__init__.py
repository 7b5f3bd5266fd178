"""The live page: the review page, served, with what it shows kept current.

workbench   the files, and the edits that are not saved yet
trial       events sent by hand, which `scenario` writes down
agent       the runs in a store
session     redraws and replays whatever has gone stale, and posts it as `news`
server      HTTP, for this computer's browser alone
"""
