"""Rules for barriers, races, pointer casts and the sizes of memories."""
