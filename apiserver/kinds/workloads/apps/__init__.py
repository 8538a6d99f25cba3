"""The kinds that keep a set of pods running."""
