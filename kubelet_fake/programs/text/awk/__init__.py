"""awk: its syntax, its values, and an interpreter that can wait and be interrupted anywhere."""
