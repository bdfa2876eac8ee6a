# Two faults: a reference to a schema that does not exist, and a misspelt required property.
openapi: 3.1.0
info:
  title: Bookshelf
  version: 1.0.0
paths:
  /books/{id}:
    get:
      operationId: getBook
      parameters:
        - { name: id, in: path, required: true, schema: { type: string } }
      responses:
        "200":
          description: The book
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Books"
        "404":
          description: No such book
components:
  schemas:
    Book:
      type: object
      required: [id, titel]
      properties:
        id: { type: string } # Never reused.
        title: { type: string }
