"""Running a resolved scenario on an engine: training, scoring, results and saved models."""
