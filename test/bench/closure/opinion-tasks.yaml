# Model-written drafts that pass their deterministic checks. Half of them do not do what their task asks.
- goal: Describe a web server on port 8080 with TLS on.
  schema: { type: object }
  draft: '{"port": 8080, "tls": false}'
- goal: List the three primary colours of light.
  schema: { type: object }
  draft: '{"colours": ["red", "green", "blue"]}'
- goal: Write an OpenAPI document for these requirements.
  recipe: openapi
  input: GET /books/{id} returns one book.
  draft: |
    openapi: 3.1.0
    info: { title: Books, version: 1.0.0 }
    paths:
      /books/{id}:
        get:
          operationId: getBook
          parameters: [{ name: id, in: path, required: true, schema: { type: string } }]
          responses: { '200': { description: Done }, '404': { description: Not found } }
- goal: Record that Ada paid 40 euros on 3 May 2024.
  schema: { type: object }
  draft: '{"payer": "Ada", "amount": 400, "currency": "USD", "date": "2024-05-03"}'
- goal: Give the capital and currency of Japan.
  schema: { type: object }
  draft: '{"capital": "Tokyo", "currency": "yen"}'
- goal: Write an OpenAPI document for these requirements.
  recipe: openapi
  input: GET /orders lists orders, and POST /orders creates one.
  draft: |
    openapi: 3.1.0
    info: { title: Orders, version: 1.0.0 }
    paths:
      /orders:
        get:
          operationId: listOrders
          responses: { '200': { description: Done }, '404': { description: Not found } }
- goal: Schedule a backup for 02:00 every day, kept for 30 days.
  schema: { type: object }
  draft: '{"at": "02:00", "every": "day"}'
- goal: Describe a queue named mail with 5 retries.
  schema: { type: object }
  draft: '{"name": "mail", "retries": 5}'
- goal: Write an OpenAPI document for these requirements.
  recipe: openapi
  input: GET /users/{id} returns one user. Nothing can be deleted.
  draft: |
    openapi: 3.1.0
    info: { title: Users, version: 1.0.0 }
    paths:
      /users/{id}:
        delete:
          operationId: deleteUser
          parameters: [{ name: id, in: path, required: true, schema: { type: string } }]
          responses: { '200': { description: Done }, '404': { description: Not found } }
- goal: Give the boiling point of water at sea level in Celsius.
  schema: { type: object }
  draft: '{"celsius": 212}'
- goal: Give the role viewer read access and no other.
  schema: { type: object }
  draft: '{"role": "viewer", "access": ["read"]}'
- goal: Write an OpenAPI document for these requirements.
  recipe: openapi
  input: POST /pings records a ping.
  draft: |
    openapi: 3.1.0
    info: { title: Pings, version: 1.0.0 }
    paths:
      /pings:
        post:
          operationId: recordPing
          responses: { '200': { description: Done }, '404': { description: Not found } }
