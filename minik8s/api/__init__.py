"""Helpers for Kubernetes objects. Nothing here does I/O."""
