"""One module for each rule, with one function: its parameters are the rule's names for its files
and settings. A stage opens those paths and no others."""
