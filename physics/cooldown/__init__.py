"""A cooling core: radiometry, rods in pictures, packings and the simulator."""
