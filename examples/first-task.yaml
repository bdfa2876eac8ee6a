goal: Explain to a new colleague what a message queue is.
checks:
  - { type: contains, values: [producer, consumer], ignoreCase: true }
  - { type: words, min: 20, max: 70 }
  - { type: no_placeholders }
maxRevisions: 5
