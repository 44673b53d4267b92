"""What a machine is, and the power curve that follows from that."""
