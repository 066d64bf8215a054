"""Sweeps: seeds times a grid of settings, as a table with a row for each run."""
