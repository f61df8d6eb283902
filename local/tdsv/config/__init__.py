"""Settings as frozen, typed specifications: the one home of each default and description."""
