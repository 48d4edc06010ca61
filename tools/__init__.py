"""Scripts for building, testing and showing the project. None of them ships."""
