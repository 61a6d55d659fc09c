"""The saved model, a run's folder, and the migrations from older formats."""
