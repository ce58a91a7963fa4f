"""What an entity can carry: small, validated descriptions."""
