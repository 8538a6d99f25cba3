"""Everyday commands for files, processes and the system."""

PROGRAMS = {
    "accounts": "id whoami groups",
    "clock": "sleep usleep date",
    "files": "mkdir rmdir touch truncate rm ln chmod chown chgrp mktemp",
    "listing": "ls stat",
}
