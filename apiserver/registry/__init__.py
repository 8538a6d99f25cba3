"""The one path that every kind takes through create, update, delete and list."""
