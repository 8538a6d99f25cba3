"""Everyday commands for files, processes and the system."""

PROGRAMS = {
    "accounts": "id whoami groups",
    "clock": "sleep usleep date",
    "copying": "cp mv dd",
    "disks": "du df mount sync",
    "files": "mkdir rmdir touch truncate rm ln chmod chown chgrp mktemp",
    "find": "find",
    "launchers": "env printenv nohup nice timeout time watch xargs",
    "listing": "ls stat",
    "machine": "hostname uname nproc clear tty uptime free top",
    "numbers": "seq yes expr",
    "paths": "basename dirname realpath readlink which",
    "processes": "ps pidof pgrep pkill killall",
    "stty": "stty",
}
