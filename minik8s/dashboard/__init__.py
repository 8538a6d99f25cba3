"""A live page of a cluster: a small server on loopback, and the files in static/."""
