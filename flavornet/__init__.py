"""A discrete-event simulator of neural networks whose every answer can be traced to its messages."""
