"""What a fit gives, as immutable values."""
