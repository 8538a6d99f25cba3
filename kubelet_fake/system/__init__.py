"""A small operating system in memory: files, streams, processes and signals. Nothing here touches the host."""
