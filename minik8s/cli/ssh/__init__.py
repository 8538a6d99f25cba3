"""`ssh`: a terminal on a node, and the user's own programs at its prompt.

A node's files can be written by a lab or a pod, so nothing that it sends is trusted. It may ask for a program to be
run, and that happens only if the line that the user has just typed holds that very command.
"""
