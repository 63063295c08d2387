"""The rows of a fit, before any network sees them."""
