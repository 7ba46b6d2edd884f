"""Put one face in the place of another."""
