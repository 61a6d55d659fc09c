"""The run: Hydra settings in, a run folder out. Lightning does the training."""
