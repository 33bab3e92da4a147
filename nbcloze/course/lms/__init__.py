"""What an LMS gives and takes: downloads, rosters, grade sheets and feedback zips."""
