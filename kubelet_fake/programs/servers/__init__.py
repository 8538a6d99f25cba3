"""The main programs of images."""

PROGRAMS = {
    "coredns": "coredns",
    "databases": "mysqld mariadbd mysqladmin postgres pg_isready",
    "generic": "pause generic-server",
    "httpd": "httpd httpd-foreground",
    "nginx": "nginx",
    "redis": "redis-server redis-cli",
    "samples": "http-echo hpa-example liveness perl",
    "stress": "stress",
}
