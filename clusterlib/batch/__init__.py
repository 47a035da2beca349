"""One job over many image files, for the pages, the command line and the library."""
