"""One retarget from clip to clip: the pipeline, polish, root motion and the report."""
