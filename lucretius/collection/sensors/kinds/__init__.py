"""The built-in sensors, one to a file. Each file defines `SENSOR`."""
