"""Graded practice tasks, and a mock exam made of them."""
