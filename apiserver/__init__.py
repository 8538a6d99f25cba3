"""The API server: the only component that stores anything, and the one that all others talk to."""
