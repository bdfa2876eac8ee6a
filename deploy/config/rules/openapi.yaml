schema: assay.rules/1
id: openapi

guide: |
  An OpenAPI 3.0 or 3.1 document has this shape:

  openapi: 3.1.0
  info: { title: Name, version: 1.0.0 }
  paths:
    /things/{id}:
      get:
        operationId: getThing
        parameters:
          - { name: id, in: path, required: true, schema: { type: string } }
        responses:
          '200':
            description: The thing
            content:
              application/json:
                schema: { $ref: '#/components/schemas/Thing' }
          '404': { description: No such thing }
  components:
    schemas:
      Thing:
        type: object
        required: [id]
        properties:
          id: { type: string }

  A parameter is in path, query, header or cookie. A request's body goes under requestBody, with content like a response's.
  Authentication is defined under components.securitySchemes and applied with security: [{ schemeName: [] }].
  A value that may be null has type: [string, 'null'] in 3.1, and nullable: true in 3.0.

rules:
  - id: valid-openapi
    level: BLOCK
    description: The document is valid OpenAPI 3.0 or 3.1.
    test: openapi-schema

  - id: references-resolve
    level: BLOCK
    description: Every $ref points to something that exists.
    test: openapi-references

  - id: path-parameters
    level: BLOCK
    description: Every {name} in a path is declared as a path parameter, and every path parameter is in its path.
    test: openapi-path-parameters

  - id: unique-operation-ids
    level: BLOCK
    description: No two operations share an operationId.
    test: openapi-operation-ids

  - id: security-defined
    level: BLOCK
    description: Every security scheme and OAuth scope in use is defined.
    test: openapi-security

  - id: required-properties
    level: BLOCK
    description: A schema's required list names only properties that it has.
    test: openapi-required

  - id: no-placeholders
    level: BLOCK
    description: No text is left as a placeholder.
    test: no-placeholders

  - id: responses
    level: WARN
    description: Every operation has a success response and an error response.
    test: openapi-responses

  - id: examples-match
    level: WARN
    description: Every example satisfies its schema.
    test: openapi-examples

  - id: no-orphan-schemas
    level: WARN
    description: Every schema under components is used.
    test: openapi-orphans

  - id: requirements-covered
    level: BLOCK
    description: Every operation, field and constraint that the requirements ask for is in the document.

  - id: nothing-invented
    level: BLOCK
    description: The document adds no operation, field or behaviour that the requirements neither state nor imply.
