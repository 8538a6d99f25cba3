"""Pod, with its subresources."""
