"""Volumes, and the disks that outlive a pod or a restart."""
