"""Writing a trained model into its run folder."""
