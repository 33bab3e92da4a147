"""Pure functions on notebooks: markers, blanks, cell roles and rebuilding a submission."""
