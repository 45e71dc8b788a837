"""Whether new rows have moved from those of training, by more than chance."""
