"""Where, in which direction and by how much groups or conditions differ."""
