"""Networks, runs and logs made readable: as text, as figures and as a page."""
