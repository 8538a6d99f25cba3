"""The shell: `parser` makes `syntax` of a script, `interpreter` runs it, and `expansion` makes words into fields."""

PROGRAMS = {"main": "sh ash dash bash", "standalone": "echo printf test [ true false pwd kill"}
