"""From the front end's tree, which is tied to libclang and the text, to one that passes can rewrite."""
