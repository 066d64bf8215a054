"""The SimPy engine: each node is a process with an inbox, and nodes talk only by messages."""
