"""What the add-on keeps in a .blend: annotations, styles and the records of results."""
