"""What scenarios measure."""
