"""The dribble: the log of a run. Its records, and how they are written, read and questioned."""
