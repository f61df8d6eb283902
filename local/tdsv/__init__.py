"""Text-prompted speaker verification."""
