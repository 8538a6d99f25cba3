"""The main programs of images."""

PROGRAMS = {
    "generic": "pause generic-server",
}
