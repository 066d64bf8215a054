"""Many runs at once: sweeps over seeds and settings, and the replication of the sources."""
