"""Where nbcloze meets nbgrader: settings, folders and converter steps."""
