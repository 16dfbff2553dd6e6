"""Network definitions. Attribute names are `state_dict` keys and must not change."""
