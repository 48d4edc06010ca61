"""One wish in each file. A tolerance is the error that weighs as much as any other's."""
