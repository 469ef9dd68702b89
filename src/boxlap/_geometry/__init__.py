"""Coordinate formats and polygon clipping: functions of floats, below `Box` and `Quad`."""
