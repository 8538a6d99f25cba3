"""Objects in memory, and the log on disk that makes them durable."""
