"""A StatefulSet keeps numbered pods, each with a lasting name and volumes of its own."""
