"""Make one photo of a group from a burst, with everybody's eyes open."""
