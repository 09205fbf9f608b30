"""What a walker's body tells of an array's axes, origin and unit."""
