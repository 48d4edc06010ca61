"""The process that Blender talks to. It runs the API, so that Blender never imports torch."""
