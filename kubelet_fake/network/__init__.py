"""The cluster network, which exists only in memory."""
