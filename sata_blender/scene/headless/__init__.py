"""The Blender that the command and the API start, to read and write FBX, glTF and .blend."""
