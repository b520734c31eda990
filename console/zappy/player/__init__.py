"""What one player knows, folded from its link."""
