"""A cluster on this machine: its certificates, its state folder and its supervisor."""
