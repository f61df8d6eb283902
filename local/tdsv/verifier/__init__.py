"""Enrolment and verification of real people, from a self-contained bundle."""
