"""Turns request bodies into plain values: JSON, YAML and protobuf."""
