"""Import from curl, OpenAPI, livectx files and the gallery; export to files and snippets."""
