"""Audio, tables, text and the lexicon: one reader for each kind of file."""
