"""Scores, error analysis, comparisons of runs, plots and pages."""
