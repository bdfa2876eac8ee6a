goal: Write an OpenAPI 3.1 document for these requirements.
recipe: openapi
input: |
  The API is called Bookshelf.
  A book has an id and a title, both text and both required.
  GET /books/{id} returns one book, or 404 if there is no such book.
