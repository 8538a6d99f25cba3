"""Starts clusters for tests, and drives them."""
