"""What is known of each built-in type, generated from the real server, and the decoder built on it."""
