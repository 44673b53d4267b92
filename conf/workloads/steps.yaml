# Steady CPU loads from idle to full. They need no JDK.
steps: [0, 0.25, 0.5, 0.75, 1]
