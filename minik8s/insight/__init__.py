"""What `trace`, `why` and the dashboard tell of a cluster. Nothing here prints, and nothing writes."""
