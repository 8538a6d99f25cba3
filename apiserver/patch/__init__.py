"""The three patch formats that are not server-side apply."""
