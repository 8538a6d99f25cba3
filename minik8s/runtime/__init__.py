"""What every component is built from: the client, informers, queues and the controller loop."""
