"""One `prepare_<corpus>` function for each corpus, and the protocols on them."""
