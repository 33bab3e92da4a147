"""The pages of `nbcloze serve`: a thin front end on the commands and the gradebook."""
