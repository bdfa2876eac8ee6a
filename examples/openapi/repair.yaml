# Run it with: assay run examples/openapi/repair.yaml --draft examples/openapi/bookshelf.yaml
goal: Repair this OpenAPI document.
recipe: openapi
