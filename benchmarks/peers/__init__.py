"""The peers, each as quick as we could make it. They run in their own environment."""
