"""Putting collected work into `submitted/`, in a way that can be undone."""
