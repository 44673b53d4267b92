"""Counting HotSpot's USDT probes in the kernel: where they are, and two ways to count them."""
