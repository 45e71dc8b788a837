"""The compiler's stage for `auto`: it chooses the encodings, the network and the schedule."""
