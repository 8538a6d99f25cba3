"""The controller manager: loops that each move one kind from its status toward its spec."""
