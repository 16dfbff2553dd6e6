"""Visit review, signing and follow-up."""
