"""Container images: their names, and the catalogue of what is in them."""
