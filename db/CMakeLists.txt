culprit_library(db PRIVATE SQLite::SQLite3 fmt::fmt)
