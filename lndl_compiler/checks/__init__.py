"""What the text round a program shows: that it was cut, or that a call may not be meant."""
