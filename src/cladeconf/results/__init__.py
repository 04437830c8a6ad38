"""The results' data, typed, and their JSON form."""
