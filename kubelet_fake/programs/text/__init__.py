"""Commands that read, filter and write text and archives."""

PROGRAMS = {
    "ends": "cat more less tee head tail",
}
